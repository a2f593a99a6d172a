/** Routes each new prompt in Pi with routerlib. */

import { type ExtensionAPI, parseArgs } from "@earendil-works/pi-coding-agent";
import { completions, run } from "./command.ts";
import { memoryOf, NAME, Router } from "./router.ts";
import { recall } from "./session.ts";

export default function (pi: ExtensionAPI): void {
  const router = new Router(pi);

  pi.on("session_start", ({ reason }, ctx) => {
    // No selection event tells of these flags.
    const { model, thinking } = parseArgs(process.argv.slice(2));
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
  pi.on("before_agent_start", async (event, ctx) => {
    if (event.messageType === "user") await router.routeTurn(ctx, event.prompt, Boolean(event.images?.length));
  });
  pi.registerCommand(NAME, {
    description: "Show routing status, turn it on or off, or override the model",
    getArgumentCompletions: completions,
    handler: (args, ctx) => run(args, ctx, router),
  });
}
