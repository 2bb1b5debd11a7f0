import { fork, type ChildProcess } from 'node:child_process'
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { stripVTControlCharacters } from 'node:util'
import type { Answer, Calls, Question, Reply, Request } from './protocol.js'

const HOST = fileURLToPath(new URL('./host.js', import.meta.url))

/** As ONNX Runtime, CUDA, Dawn, C++ and V8 say it. */
const NO_MEMORY =
  /failed to allocate|smaller than requested bytes|out[ _]?of[ _]?(device_|host_)?memory|ALLOC_FAILED|bad.alloc|allocation failed|allocation size too large|exceeds the max buffer size|invalid typed array length|WebGPU device error\(3\)/i
/** WebGPU only logs these. The pass then seems to succeed, though the work was not done. */
const DEVICE_ERROR = /WebGPU device (error|lost).*/

/** What ONNX Runtime said, or how its process ended. */
export class RuntimeFailure extends Error {
  constructor(
    message: string,
    readonly outOfMemory = false,
  ) {
    // Without the C++ source line and signature that come before the reason.
    super(
      message
        .replace(/\S+\.(?:cc|h|cpp):\d+ .*?\)(?:::<lambda\(.*?\)>)?(?: const)? (?:\[with .*?\] )?/g, '')
        .trim()
        .slice(0, 600),
    )
  }
}

/**
 * ONNX Runtime, in a process of its own. Its passes block their thread, so only here can a timeout stop one; a size
 * that is too large may get the process killed; and a device gives its memory back only when the process ends.
 */
export class ModelProcess {
  private readonly scratch = mkdtempSync(join(tmpdir(), 'llm-data-onnx-'))
  /** A file, because what comes through a pipe may arrive after the answer that it belongs to. */
  private readonly log = join(this.scratch, 'log')
  private readonly child: ChildProcess
  private readonly ended: Promise<string>
  private settle: (outcome: Reply | string) => void = () => {}
  private ending: string | undefined

  constructor(private readonly signal?: AbortSignal) {
    const log = openSync(this.log, 'a')
    this.child = fork(HOST, [this.scratch], {
      execArgv: [],
      // Its builds report usage to their maker unless told not to.
      env: { ORT_DISABLE_TELEMETRY: '1', ...process.env },
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', log, 'ipc'],
    })
    closeSync(log)
    this.child.on('message', (reply: Reply) => this.settle(reply))
    this.ended = new Promise<string>((resolve) => {
      this.child.on('error', (error) => resolve(error.message))
      this.child.on('exit', (code, killer) => resolve(killer ?? `exit code ${code}`))
    })
    void this.ended.then((ending) => this.settle((this.ending = ending)))
    signal?.addEventListener('abort', this.kill)
  }

  /** One at a time. */
  async ask<K extends keyof Calls>(call: K, request: Request<K>): Promise<Answer<K>> {
    this.signal?.throwIfAborted()
    const outcome =
      this.ending ??
      (await new Promise<Reply | string>((resolve) => {
        this.settle = resolve
        this.child.send({ call, request } satisfies Question, () => {})
      }))
    this.signal?.throwIfAborted()
    const log = stripVTControlCharacters(readFileSync(this.log, 'utf8'))
    if (typeof outcome === 'string') {
      const last = log.trim().split('\n').at(-1)
      throw new RuntimeFailure(`Its process ended (${outcome}). ${last}`, outcome === 'SIGKILL' || NO_MEMORY.test(log))
    }
    const logged = DEVICE_ERROR.exec(log)?.[0]
    if (logged) throw new RuntimeFailure(logged, NO_MEMORY.test(log))
    if ('error' in outcome) throw new RuntimeFailure(outcome.error, NO_MEMORY.test(outcome.error))
    return outcome.answer as Answer<K>
  }

  async stop(): Promise<void> {
    this.signal?.removeEventListener('abort', this.kill)
    this.kill()
    await this.ended
    rmSync(this.scratch, { recursive: true, force: true })
  }

  private readonly kill = (): void => void this.child.kill('SIGKILL')
}
