/** The requests of `routerlib serve` and the part of its answers that the extension uses. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

export const LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type Level = (typeof LEVELS)[number];
export type Model = NonNullable<ExtensionContext["model"]>;

export interface Override {
  target: string;
  thinking?: Level;
}

/** What the router sees of a turn apart from its prompt. It is stored, so that a replay sees the same. */
export interface Inputs {
  repo?: object;
  context_tokens?: number;
  idle_seconds?: number;
  has_images?: boolean;
  override?: Override;
}

/** `evidence` is left out on purpose: it quotes the prompt. */
export interface Answer {
  choice?: { model: Model; thinking: Level };
  profile: string | null;
  reason: string;
  state: object;
  repo?: object;
  warnings: string[];
  overridden: boolean;
  overrideCleared: boolean;
  enabled: boolean;
  debug: boolean;
}

export const isLevel = (value: unknown): value is Level => LEVELS.includes(value as Level);
export const isText = (value: unknown): value is string => typeof value === "string";
export const identity = (model: Model): string => `${model.provider}/${model.id}`;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The fields that routing reads. Addresses and headers, which can hold keys, stay in Pi. */
export function describe(model: Model): object {
  const { provider, id, name, reasoning, thinkingLevelMap, cost, contextWindow, input } = model;
  const flags: Record<string, unknown> = { ...model.compat };
  const compat = { supportsMidConvoEffort: flags.supportsMidConvoEffort === true };
  return { provider, id, name, reasoning, thinkingLevelMap, cost, contextWindow, input, compat };
}

/** The answer in a line of output. Throws unless it is well formed and keeps to the models that were offered. */
export function parseAnswer(line: string, offered: Model[]): Answer {
  const nonsense = new Error("Python's answer made no sense");
  let value: unknown;
  try {
    value = JSON.parse(line);
  } catch {
    throw nonsense;
  }
  if (!isRecord(value)) throw nonsense;
  if (isText(value.error)) throw new Error(value.error);

  const { thinking, profile, reason, state, repo, warnings } = value;
  if (!isText(reason) || !isRecord(state) || !(profile === null || isText(profile))) throw nonsense;
  if (!Array.isArray(warnings) || !warnings.every(isText)) throw nonsense;
  let choice: Answer["choice"];
  if (value.model !== null) {
    if (!isText(value.model) || !isLevel(thinking)) throw nonsense;
    const model = offered.find((candidate) => identity(candidate) === value.model);
    if (!model) throw new Error("Python chose a model that was not offered");
    choice = { model, thinking };
  }
  return {
    choice,
    profile,
    reason,
    state,
    repo: isRecord(repo) ? repo : undefined,
    warnings,
    overridden: value.overridden === true,
    overrideCleared: value.override_cleared === true,
    enabled: value.enabled !== false,
    debug: value.debug === true,
  };
}
