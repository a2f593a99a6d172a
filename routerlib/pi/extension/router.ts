/** Asks Python for a route, applies it to Pi and tells the user. Nothing here decides between models. */

import { AsyncLocalStorage } from "node:async_hooks";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Answer, describe, type Inputs, identity, type Level, type Override, parseAnswer } from "./protocol.ts";
import { Service } from "./service.ts";
import {
  availableModels,
  CONTROL,
  type Control,
  conversationInputs,
  type Memory,
  ROUTE,
  type Route,
  recall,
  VERSION,
} from "./session.ts";

export const NAME = "codex-router";

export function say(ctx: ExtensionContext, text: string, kind: "info" | "warning" = "info"): void {
  // A project's settings file has a hand in warnings and reasons, so terminal controls are dropped.
  const line = `${NAME}: ${text.replace(/[^\P{Cc}\n]/gu, " ")}`;
  if (ctx.hasUI) ctx.ui.notify(line, kind);
  else process.stderr.write(`${line}\n`);
}

export function summary({ model, thinking, profile }: Route): string {
  return model ? `${model}, thinking ${thinking}${profile ? ` (${profile})` : ""}` : "no change";
}

export function overrideText({ target, thinking }: Override): string {
  return thinking ? `${target}, thinking ${thinking}` : target;
}

export const memoryOf = (ctx: ExtensionContext): Memory => recall(ctx.sessionManager.getBranch());

export class Router {
  readonly service = new Service();
  /** Why the last attempt failed. The user hears of a failure once, until an attempt succeeds. */
  failure?: string;
  /** The `enabled` setting, as of the last answer. */
  enabled = true;
  /** The level that our last route left. Any other was chosen by hand, even if its event has yet to arrive. */
  private level?: Level;
  private readonly warned = new Set<string>();
  /** Marks the selection events that we cause. A flag would not do: Pi may deliver them after our call returns. */
  private readonly ours = new AsyncLocalStorage<true>();

  constructor(private readonly pi: ExtensionAPI) {}

  async routeTurn(ctx: ExtensionContext, prompt: string, promptHasImages: boolean): Promise<void> {
    const { control, state, abandoned } = memoryOf(ctx);
    if (abandoned) this.setControl(ctx, {});
    if (control.mode !== "on" && !control.override) return;
    await this.attempt(ctx, async () => {
      const inputs = { ...conversationInputs(ctx, promptHasImages), override: control.override };
      const answer = await this.ask(ctx, { prompt, state, ...inputs });
      // The user may have chosen something while Python was thinking.
      if (this.level && this.level !== this.pi.getThinkingLevel()) this.noteSelection(ctx);
      const { mode, override } = memoryOf(ctx).control;
      if (JSON.stringify(override) !== JSON.stringify(control.override)) return;
      if (answer.overrideCleared) this.setControl(ctx, { override: undefined });
      if (answer.overridden || (mode === "on" && answer.enabled)) await this.apply(ctx, answer, inputs);
    });
  }

  /** Read the settings and look up an override without routing. False if the override names no available model. */
  async check(ctx: ExtensionContext, override?: Override): Promise<boolean> {
    let cleared = false;
    await this.attempt(ctx, async () => {
      cleared = (await this.ask(ctx, { prompt: "", repo: {}, override })).overrideCleared;
    });
    return !cleared;
  }

  /** A model or level was selected. Unless we did it, automatic routing ends. */
  noteSelection(ctx: ExtensionContext): void {
    if (this.ours.getStore()) return;
    const { mode, override } = memoryOf(ctx).control;
    if (mode !== "on") return;
    this.setControl(ctx, { mode: "manual" });
    if (override) say(ctx, `the override still wins over your choice; /${NAME} override clear ends it`, "warning");
  }

  setControl(ctx: ExtensionContext, change: Partial<Control>): void {
    if (change.mode) this.level = undefined;
    this.pi.appendEntry(CONTROL, { version: VERSION, ...memoryOf(ctx).control, ...change });
    this.showFooter(ctx);
  }

  showFooter(ctx: ExtensionContext): void {
    const { mode, override } = memoryOf(ctx).control;
    let text = this.enabled ? "on" : "off in the settings";
    if (mode !== "on") text = mode === "off" ? "off" : `off after your manual choice; /${NAME} on resumes`;
    if (override) text = `override: ${overrideText(override)}`;
    if (this.failure && (override || mode === "on")) text = "unavailable";
    ctx.ui.setStatus(NAME, `routing ${text}`);
  }

  /** Fail open: whatever goes wrong, Pi goes on with the current model. */
  private async attempt(ctx: ExtensionContext, work: () => Promise<void>): Promise<void> {
    let failure: string | undefined;
    try {
      await work();
    } catch (error) {
      failure = error instanceof Error ? error.message : String(error);
    }
    if (this.service.closed) return; // the context of an ended session throws on every use
    if (failure && !this.failure)
      say(ctx, `${failure}. Keeping the current model; each prompt tries again.`, "warning");
    this.failure = failure;
    this.showFooter(ctx);
  }

  private async ask(ctx: ExtensionContext, turn: Inputs & { prompt: string; state?: object }): Promise<Answer> {
    const models = availableModels(ctx);
    const request = {
      op: "route",
      ...turn,
      task_boundary: true,
      models: models.map(describe),
      current_model: ctx.model && identity(ctx.model),
      cwd: ctx.cwd,
      trusted: ctx.isProjectTrusted(),
    };
    const answer = await this.service.ask(request, (line) => parseAnswer(line, models));
    this.enabled = answer.enabled;
    for (const warning of answer.warnings) {
      if (!this.warned.has(warning)) say(ctx, warning, "warning");
      if (!warning.startsWith("override ")) this.warned.add(warning); // each cleared override is news
    }
    return answer;
  }

  private async apply(ctx: ExtensionContext, answer: Answer, inputs: Inputs): Promise<void> {
    const { choice, profile, reason, state, repo } = answer;
    const route: Route = { model: null, thinking: null, profile, reason, state, inputs: { ...inputs, repo } };
    if (choice) {
      const wanted = identity(choice.model);
      const isCurrent = () => ctx.model !== undefined && identity(ctx.model) === wanted;
      this.level = undefined;
      await this.ours.run(true, async () => {
        // setModel logs a change even for the current model, and resets the level.
        if (!isCurrent()) await this.pi.setModel(choice.model);
        if (!isCurrent()) throw new Error(`Pi did not accept ${wanted}`);
        this.pi.setThinkingLevel(choice.thinking);
      });
      route.model = wanted;
      route.thinking = this.level = this.pi.getThinkingLevel();
    }
    this.pi.appendEntry(ROUTE, { version: VERSION, ...route });
    if (answer.debug) say(ctx, `${summary(route)}\n  ${reason}`);
    else if (choice && ctx.hasUI) say(ctx, summary(route));
  }
}
