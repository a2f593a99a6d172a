/** A long-lived `routerlib serve`. Any fault ends the process, so a late answer can never meet a later request. */

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { dirname, resolve } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { PYTHON } from "./python.ts";

const WANTED_TIMEOUT_MS = Number(process.env.ROUTERLIB_PI_TIMEOUT_MS);
const TIMEOUT_MS = WANTED_TIMEOUT_MS > 0 ? Math.min(WANTED_TIMEOUT_MS, 60_000) : 3_000;
const MAX_ANSWER_CHARS = 32 * 2 ** 20;

export class Service {
  private child?: ChildProcessWithoutNullStreams;
  private waiting?: { resolve(line: string): void; reject(error: Error): void };
  private queue: Promise<unknown> = Promise.resolve();
  closed = false;

  /** Send a request once the earlier ones are settled, and parse the line that answers it. */
  ask<T>(request: object, parse: (line: string) => T): Promise<T> {
    const answer = this.queue.then(async () => {
      const timer = setTimeout(() => this.stop(`Python gave no answer within ${TIMEOUT_MS / 1000} s`), TIMEOUT_MS);
      try {
        return parse(await this.exchange(request));
      } catch (error) {
        this.stop();
        throw error;
      } finally {
        clearTimeout(timer);
      }
    });
    this.queue = answer.catch(() => {});
    return answer;
  }

  close(): void {
    this.closed = true;
    this.stop();
  }

  private exchange(request: object): Promise<string> {
    return new Promise((resolve, reject) => {
      if (this.closed) throw new Error("the session has ended");
      this.waiting = { resolve, reject };
      this.child ??= this.start();
      this.child.stdin.write(`${JSON.stringify(request)}\n`);
    });
  }

  private start(): ChildProcessWithoutNullStreams {
    // Neither the default import path (-P) nor a relative PYTHONPATH (cwd) may lead into the project.
    const child = spawn(PYTHON, ["-P", "-m", "routerlib", "serve"], {
      cwd: dirname(PYTHON),
      env: { ...process.env, PI_CODING_AGENT_DIR: resolve(getAgentDir()) },
      windowsHide: true,
    });
    const fail = (why: string) => this.child === child && this.stop(why);
    let output = "";
    let complaints = "";
    child.on("error", (error: NodeJS.ErrnoException) =>
      fail(`cannot start ${PYTHON} (${error.code}); run "routerlib pi install" again`),
    );
    child.on("close", (status, signal) => {
      const lastLine = complaints.trim().split("\n").at(-1);
      fail(`Python ended with ${signal ?? `status ${status}`}${lastLine ? `: ${lastLine}` : ""}`);
    });
    // A broken pipe is followed by one of the two events above, or else by the timeout.
    for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
      complaints = (complaints + chunk).slice(-300);
    });
    child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
      if (this.child !== child) return;
      output += chunk;
      if (!this.waiting || output.length > MAX_ANSWER_CHARS) return this.stop("Python's answer did not end");
      if (!chunk.includes("\n")) return;
      this.waiting.resolve(output); // more than one line does not parse
      this.waiting = undefined;
      output = "";
    });
    return child;
  }

  private stop(why = "Python was stopped"): void {
    const { child, waiting } = this;
    this.child = this.waiting = undefined;
    waiting?.reject(new Error(why));
    if (!child) return;
    for (const pipe of child.stdio) pipe?.destroy();
    if (child.pid) child.kill("SIGKILL");
    child.unref();
  }
}
