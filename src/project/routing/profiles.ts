// Checks and stores a profile, and says how a stored one stands.
import { caught } from "../../config/reader.ts";
import { RosterError } from "../../roster/finding.ts";
import { bindAlike, fallingEfforts, modelsOf, staleReasons } from "../../routing/profile.ts";
import { type ProfileRecord, storeProfile } from "../../routing/profile-store.ts";
import { refuseFaults } from "../../routing/read.ts";
import type { Profile, Scope } from "../../routing/schema/profile.ts";
import { type Place, type Survey, survey } from "./survey.ts";

export const protocolVersion = 1;

export interface SetupStatus {
  configured: boolean;
  protocol_version: typeof protocolVersion;
  profile_version: 1 | null;
  host_id: string;
  adapter_id: string;
  scope: Scope | null;
  stale: boolean;
  stale_reasons: string[];
}

export function whyStale(profile: Profile, { facts, notes }: Survey): string[] {
  const reasons = [...facts.outdated, ...staleReasons(profile, facts)];
  return reasons.length > 0 ? [...reasons, ...notes] : [];
}

export async function setupStatus(place: Place, record: ProfileRecord | undefined): Promise<SetupStatus> {
  const reasonsFor = async ({ profile }: ProfileRecord): Promise<string[]> => {
    const found = await survey(place, record).catch(caught);
    return found instanceof RosterError ? [found.message] : whyStale(profile, found);
  };
  const stale_reasons = record === undefined ? [] : await reasonsFor(record);
  return {
    configured: record !== undefined,
    protocol_version: protocolVersion,
    profile_version: record?.profile.profile_version ?? null,
    host_id: place.harness,
    adapter_id: place.harness,
    scope: record?.profile.scope.type ?? null,
    stale: stale_reasons.length > 0,
    stale_reasons,
  };
}

/** Refuses, with every reason, a profile that does not fit the host. */
export async function saveProfile(
  record: Omit<ProfileRecord, "version" | "scale">,
  found: Survey,
  earlier: ProfileRecord | undefined,
): Promise<Profile> {
  const { facts } = found;
  const unfit = whyStale(record.profile, found);
  const isModelWrong = modelsOf(record.profile).some((model) => !facts.models.includes(model));
  const offer = isModelWrong ? [`the host's models are ${facts.models.join(", ") || "unknown"}`] : [];
  refuseFaults("profile", [...unfit, ...offer, ...fallingEfforts(record.profile, facts)]);
  const updated_at = new Date().toISOString();
  const profile = { ...record.profile, created_at: earlier?.profile.created_at ?? updated_at, updated_at };
  const scale = { efforts: facts.efforts, defaultEffort: facts.defaultEffort };
  // Saving again what a person chose does not undo their confirmation.
  const isConfirmed = earlier?.saved_by === "setup" && bindAlike(earlier.profile, profile);
  const saved_by = isConfirmed ? "setup" : record.saved_by;
  await storeProfile({ version: 1, ...record, profile, saved_by, scale });
  return profile;
}
