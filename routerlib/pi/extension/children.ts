/**
 * Routes the children of Pi's `subagent` tool, which takes no model. The parent puts its decision in front of each
 * task, and this same extension takes it off again in the child.
 */

import { randomUUID } from "node:crypto";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { describe, identity, isRecord, isText, type Level, parseChoice } from "./protocol.ts";
import { memoryOf, type Router, say } from "./router.ts";
import { availableModels } from "./session.ts";

/** Children inherit it. A model writes the task, so a marker counts only with this token, and only in first place. */
const TOKEN = "ROUTERLIB_CHILD_TOKEN";
const MARKER = /^(Task: )?\[routerlib ([\w-]+) (\S*) (\w*)\]\n/;

type Task = Record<string, unknown> & { agent: string; task: string };
const isTask = (value: unknown): value is Task => isRecord(value) && isText(value.agent) && isText(value.task);

/** The model and effort for a marker, both empty where the child is to be left alone. */
async function decide(ctx: ExtensionContext, router: Router, agent: string, effort: Level): Promise<string> {
  const models = availableModels(ctx);
  const request = { op: "delegate", agent, parent: ctx.model && describe(ctx.model, ctx), parent_effort: effort };
  let marked = " ";
  await router.attempt(ctx, async () => {
    const answer = await router.request(ctx, request, models, (value) => {
      const offered = ctx.model ? [...models, ctx.model] : models;
      return { value, choice: parseChoice({ ...value, thinking: value.effort ?? "off" }, offered) };
    });
    const { value, choice } = answer;
    if (value.delegation !== true || !choice) return;
    const decision = `${identity(choice.model)}, effort ${value.effort ?? "none"}`;
    const verb = value.shadow === true ? "in shadow, would get" : "gets";
    const reasons = `${value.model_reason}; effort: ${value.effort_reason}`;
    say(ctx, `${agent.slice(0, 60)} ${verb} ${decision}, unless its definition pins a model\n  ${reasons}`);
    if (value.shadow === true) return;
    process.env[TOKEN] ??= randomUUID();
    marked = `${encodeURIComponent(identity(choice.model))} ${choice.thinking}`;
  });
  return marked;
}

/** In the parent: single, parallel and chain mode. */
export async function markTasks(ctx: ExtensionContext, router: Router, input: object, effort: Level): Promise<void> {
  const { tasks, chain } = input as Record<string, unknown>;
  const all = [input, tasks, chain].flat().filter(isTask);
  const isOff = memoryOf(ctx).control.mode === "off";
  const decisions = [];
  for (const { agent } of all) decisions.push(isOff ? " " : await decide(ctx, router, agent, effort));
  // Once there is a token every task is marked, so that no text of a model's can take the first place.
  for (const [index, each] of all.entries()) {
    if (process.env[TOKEN]) each.task = `[routerlib ${process.env[TOKEN]} ${decisions[index]}]\n${each.task}`;
  }
}

/** In the parent: keep markers out of the session file, and tell of each child that its definition pinned. */
export function reviewResults(ctx: ExtensionContext, details: unknown): void {
  for (const result of isRecord(details) && Array.isArray(details.results) ? details.results.filter(isTask) : []) {
    const [marker, , token, model] = MARKER.exec(result.task) ?? [];
    if (!marker || token !== process.env[TOKEN]) continue;
    result.task = result.task.slice(marker.length);
    const answer = Array.isArray(result.messages) && result.messages.find((m) => m?.role === "assistant");
    if (!model || !answer) continue;
    // The tool shows the model that it launched the child with.
    result.model = `${answer.provider}/${answer.model}`;
    if (result.model !== decodeURIComponent(model)) say(ctx, `${result.agent} ran on its own pin, ${result.model}`);
  }
}

/** In the child: the text without its marker, if it has one. */
export async function obeyMarker(ctx: ExtensionContext, router: Router, text: string, pinned: boolean) {
  const [marker, opening, token, model, thinking] = MARKER.exec(text) ?? [];
  if (!marker || !opening || token !== process.env[TOKEN]) return undefined;
  router.isChild = true;
  if (model && !pinned) {
    await router.attempt(ctx, async () => {
      const choice = parseChoice({ model: decodeURIComponent(model), thinking }, availableModels(ctx));
      if (choice) await router.select(ctx, choice);
    });
  }
  return opening + text.slice(marker.length);
}
