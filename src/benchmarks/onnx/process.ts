import type { ChildProcess } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import type { Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { Tinypool } from 'tinypool'
import type { Answer, Request } from '../../core/calls.js'
import type { Calls } from './protocol.js'

const HOST = new URL('./host.js', import.meta.url).href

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
export class ModelProcess<Of = Calls> {
  private readonly scratch = mkdtempSync(join(tmpdir(), 'llm-data-onnx-'))
  private readonly pool: Tinypool
  private readonly closed: Promise<unknown>
  private ending: string | undefined
  private log = ''

  constructor(
    private readonly signal?: AbortSignal,
    program = HOST,
  ) {
    this.pool = new Tinypool({
      filename: program,
      runtime: 'child_process',
      minThreads: 1,
      maxThreads: 1,
      argv: [this.scratch],
      execArgv: [],
      // Its builds report usage to their maker unless told not to.
      env: { ORT_DISABLE_TELEMETRY: '1', ...process.env },
      serialization: 'advanced',
    })
    // tinypool would print what the process says, and does not tell how it ended.
    const child = (this.pool.threads[0] as unknown as { process: ChildProcess }).process
    child.stdout?.unpipe().resume()
    const stderr = (child.stderr as Socket | undefined)?.unpipe().setEncoding('utf8').resume().ref()
    stderr?.on('data', (text: string) => (this.log += text))
    child.on('exit', (code, killer) => (this.ending = killer ?? `exit code ${code}`))
    this.closed = new Promise((resolve) => child.on('close', resolve))
    // A process that ends between two calls fails the next one.
    this.pool.on('error', () => {})
  }

  /** One at a time. */
  async ask<K extends keyof Of & string>(name: K, request: Request<K, Of>): Promise<Answer<K, Of>> {
    const [outcome] = await Promise.allSettled([this.ending ?? this.pool.run(request, { name, signal: this.signal })])
    this.signal?.throwIfAborted()
    if (this.ending) await this.closed
    const log = stripVTControlCharacters(this.log)
    if (this.ending) {
      const last = log.trim().split('\n').at(-1)
      const outOfMemory = this.ending === 'SIGKILL' || NO_MEMORY.test(log)
      throw new RuntimeFailure(`Its process ended (${this.ending}). ${last}`, outOfMemory)
    }
    const logged = DEVICE_ERROR.exec(log)?.[0]
    if (logged) throw new RuntimeFailure(logged, NO_MEMORY.test(log))
    if (outcome.status === 'fulfilled') return outcome.value as Answer<K, Of>
    const { message } = outcome.reason as Error
    throw new RuntimeFailure(message, NO_MEMORY.test(message))
  }

  async stop(): Promise<void> {
    await this.pool.destroy()
    rmSync(this.scratch, { recursive: true, force: true })
  }
}
