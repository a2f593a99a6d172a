/** Routes each new prompt in Pi with routerlib. */

import { type ExtensionAPI, parseArgs } from "@earendil-works/pi-coding-agent";
import { markTasks, obeyMarker, reviewResults } from "./children.ts";
import { completions, run } from "./command.ts";
import { memoryOf, NAME, Router } from "./router.ts";
import { recall } from "./session.ts";

export default function (pi: ExtensionAPI): void {
  const router = new Router(pi);
  const { model, thinking } = parseArgs(process.argv.slice(2));
  let isTyped = true;

  pi.on("session_start", ({ reason }, ctx) => {
    // No selection event tells of these flags.
    if (reason === "startup" && (model || thinking)) router.noteSelection(ctx);
    router.showFooter(ctx);
  });
  pi.on("session_tree", (_event, ctx) => {
    // A tree move keeps the selected model, so what the user asked of routing moves along too.
    const { control } = recall(ctx.sessionManager.getEntries());
    if (JSON.stringify(control) === JSON.stringify(memoryOf(ctx).control)) return;
    router.setControl(ctx, { mode: control.mode, override: control.override });
  });
  pi.on("session_shutdown", () => router.service.close());
  pi.on("model_select", (_event, ctx) => router.noteSelection(ctx));
  pi.on("thinking_level_select", (_event, ctx) => router.noteSelection(ctx));
  pi.on("input", async (event, ctx) => {
    if (!event.streamingBehavior) isTyped = event.source !== "extension";
    const isPinned = Boolean(model && !thinking); // the tool gives `--thinking` only with a model that is inherited
    const text = await obeyMarker(ctx, router, event.text, isPinned);
    return text === undefined ? { action: "continue" } : { action: "transform", text };
  });
  pi.on("before_agent_start", async (event, ctx) => {
    router.endTurn();
    if (event.messageType !== "user" || !isTyped) return;
    await router.routeTurn(ctx, event.prompt, Boolean(event.images?.length));
  });
  pi.on("turn_end", ({ toolResults }, ctx) =>
    router.afterStep(ctx, toolResults.length > 0 && toolResults.every((result) => result.isError)),
  );
  pi.on("tool_call", async ({ toolName, input }, ctx) => {
    if (toolName === "subagent") await markTasks(ctx, router, input, pi.getThinkingLevel());
  });
  pi.on("tool_result", ({ toolName, details }, ctx) => {
    if (toolName === "subagent") reviewResults(ctx, details);
  });
  pi.registerCommand(NAME, {
    description: "Show routing status, set it up, turn it on or off, or override the model",
    getArgumentCompletions: completions,
    handler: (args, ctx) => run(args, ctx, router),
  });
}
