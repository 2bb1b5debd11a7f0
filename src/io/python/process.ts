import { spawn, spawnSync, type ChildProcessWithoutNullStreams } from 'node:child_process'
import type { Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'

const KEPT_OUTPUT = 4000
/** How long Python may take to run its `finally` blocks and clear its temporary files. */
const GRACE_MS = 2000

/** The end of what a program printed. Of a progress bar, which redraws its line, only the last state counts. */
export function lastLines(output: string, most = 15): string[] {
  return output
    .split(/\r?\n/)
    .flatMap((line) => line.split('\r').findLast(Boolean) ?? [])
    .slice(-most)
}

export interface Launch {
  python: string
  script: string
  cwd: string
  env: Record<string, string | undefined>
}

/** A Python script in a process group of its own, so that its workers can be stopped with it. */
export class PythonProcess {
  /** The end of what it printed. */
  output = ''
  /** How it ended, in words. */
  readonly ended: Promise<string>
  private readonly child: ChildProcessWithoutNullStreams
  private killed = false

  constructor({ python, script, cwd, env }: Launch, request: object) {
    this.child = spawn(python, [script], {
      cwd,
      env: { PYTHONUNBUFFERED: '1', PYTHONIOENCODING: 'utf-8:backslashreplace', ...env },
      detached: process.platform !== 'win32',
      windowsHide: true,
    })
    const { stdin, stderr } = this.child
    stderr.setEncoding('utf8').on('data', (text: string) => (this.output = (this.output + text).slice(-KEPT_OUTPUT)))
    // It stays open: the script takes its end for the end of this process. A failed write shows as the script's exit.
    stdin.on('error', () => {}).write(`${JSON.stringify(request)}\n`)
    const drained = new Promise((resolve) => stderr.on('close', resolve))
    this.ended = new Promise<string>((resolve) => {
      this.child.on('error', (error) => resolve(error.message))
      this.child.on('exit', (code, signal) => resolve(signal ?? `exit code ${code}`))
    }).then(async (how) => {
      // Workers that are left would hold its pipes open.
      this.kill()
      await Promise.race([drained, sleep(200, undefined, { ref: false })])
      stderr.destroy()
      return how
    })
  }

  get stdout(): AsyncIterable<Buffer> {
    return this.child.stdout
  }

  write(bytes: Uint8Array): void {
    this.child.stdin.write(bytes)
  }

  /** Where it does not, Node may end, and that ends the script. */
  keepNodeAlive(keeps: boolean): void {
    const { stdin, stdout, stderr } = this.child
    for (const handle of [this.child, ...([stdin, stdout, stderr] as Socket[])]) handle[keeps ? 'ref' : 'unref']()
  }

  /** Hangs up, lets it clean up for a moment, and leaves no process behind. */
  async stop(): Promise<void> {
    this.child.stdout.destroy()
    await Promise.race([this.ended, sleep(GRACE_MS, undefined, { ref: false })])
    this.kill()
    await this.ended
  }

  kill(): void {
    const { pid, stdin } = this.child
    if (pid === undefined || this.killed) return
    this.killed = true
    try {
      if (process.platform !== 'win32') process.kill(-pid, 'SIGKILL')
      else if (this.child.exitCode === null) spawnSync('taskkill', ['/pid', String(pid), '/t', '/f'])
    } catch {
      // The group is gone already.
    }
    stdin.destroy()
  }
}
