// The values that requests share. What passes here can be stored in either database, unchanged.
import * as z from "zod";

function storable(longest: number): z.ZodString {
  return z
    .string()
    .max(longest, `is longer than ${longest} characters`)
    .refine((text) => !text.includes("\0") && text.isWellFormed(), "holds a NUL or half of a surrogate pair");
}

function filled(longest: number): z.ZodString {
  return storable(longest).regex(/\S/, "is blank");
}

export const text = storable(256 * 1024);
export const words = filled(256 * 1024);
export const title = filled(1000);
/** An id, a name, a label or a key. */
export const name = filled(200).regex(/^[^\n\r]*$/, "is more than one line");
export const names = z.array(name).max(1000);
export const priority = z.int("is a whole number from 0 to 4").min(0).max(4);
export const metadata = z.record(name, text);
export const count = z.int().min(1);
