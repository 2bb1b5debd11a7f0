import type { Answer, Request } from '../../core/calls.js'
import type { BridgeState } from './failures.js'
import { callFrame, readFrames, type Frame } from './frames.js'
import type { Interpreter } from './interpreter.js'
import type { PythonProcess } from './process.js'
import { startBridge, type PythonOptions, type Target } from './target.js'

/** What came in place of an answer. The process has ended by then. */
export type Mishap = (Frame & { kind: 'error' | 'refusal' }) | { kind: 'death'; how: string }

/** A user's function in a process of its own, behind the class `Served` of a Python package of ours. */
export class PythonCalls<Of extends { describe(request: never): unknown }> {
  /** The answer to the first call, which needs no asking. */
  readonly described: Promise<Answer<'describe', Of>>
  private readonly running: PythonProcess
  private readonly interpreter: Interpreter
  private readonly frames: AsyncIterator<Frame, undefined>
  private readonly kill = (): void => this.running.kill()

  constructor(
    private readonly target: Target,
    options: PythonOptions,
    request: { package: string },
    private readonly explain: (mishap: Mishap, state: BridgeState) => Error,
    private readonly signal?: AbortSignal,
  ) {
    signal?.throwIfAborted()
    ;({ running: this.running, interpreter: this.interpreter } = startBridge(target, options, request))
    this.frames = readFrames(this.running.stdout)[Symbol.asyncIterator]()
    signal?.addEventListener('abort', this.kill)
    this.described = this.answer('at its start')
    this.described.catch(() => {})
  }

  /** One at a time. `when` completes "It raised an error …". */
  async ask<K extends keyof Of & string>(name: K, request: Request<K, Of>, when: string): Promise<Answer<K, Of>> {
    await this.described
    for (const part of callFrame(name, request as object)) this.running.write(part)
    return this.answer(when)
  }

  keepNodeAlive(keeps: boolean): void {
    this.running.keepNodeAlive(keeps)
  }

  /** Between two calls nothing is left to clean up. */
  async stop(): Promise<void> {
    this.signal?.removeEventListener('abort', this.kill)
    this.kill()
    await this.running.ended
  }

  private async answer<T>(when: string): Promise<T> {
    const { value: frame } = await this.frames.next()
    if (frame?.kind === 'item') return frame.value as T
    if (frame) this.kill()
    await this.running.stop()
    const how = await this.running.ended
    await this.stop()
    this.signal?.throwIfAborted()
    const { target, interpreter, running } = this
    const mishap = (frame ?? { kind: 'death', how }) as Mishap
    throw this.explain(mishap, { target, interpreter, when, output: running.output })
  }
}
