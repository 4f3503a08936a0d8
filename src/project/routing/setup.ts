// Turns a person's answers into a stored profile. It plans no work and changes no file of the harness.
import { type Answers, bindingsFrom, confirmationFrom } from "../../routing/answers.ts";
import type { Observation } from "../../routing/observation.ts";
import { storedProfile } from "../../routing/profile-store.ts";
import { checked } from "../../routing/read.ts";
import { type Profile, profileSchema, type Scope } from "../../routing/schema/profile.ts";
import { saveProfile } from "./profiles.ts";
import { type Place, surveyFrom } from "./survey.ts";

export interface Setup {
  scope: Scope;
  program: string | undefined;
  observation: Observation | undefined;
  answers: Answers;
}

export function setUp(place: Place, { scope, program, observation, answers }: Setup): Promise<Profile> {
  const { harness, workspace } = place;
  const now = new Date();
  const bound = checked("profile", profileSchema, {
    profile_version: 1,
    host: { id: harness, adapter: harness, platform: process.platform },
    scope: scope === "project" ? { type: scope, workspace } : { type: scope },
    ...bindingsFrom(answers),
  });
  const confirmed = confirmationFrom(answers, observation, now);
  const found = surveyFrom(place, observation, { confirmed, profile: bound }, now);
  const { subagents, threads, parallelism } = found.facts;
  const profile = {
    ...bound,
    capabilities: { subagents, threads, parallelism, concurrency: answers.concurrency },
  };
  const earlier = storedProfile(harness, scope, workspace);
  return saveProfile({ profile, saved_by: "setup", confirmed, program }, found, earlier);
}
