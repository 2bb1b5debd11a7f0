import { setMaxListeners } from 'node:events'
import { availableParallelism } from 'node:os'
import { clearTimeout, setTimeout } from 'node:timers'
import { Worker } from 'node:worker_threads'
import { messageOf } from '../../core/errors.js'
import { answerBorrower } from '../../tokenizers/engines/lent.js'
import { partsOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import type { FromThread, ToThread } from './thread.js'
import { sameForAll, type Answer, type Work } from './work.js'

/** So long a thread stays for the next check, with its code compiled and its tokenizers loaded. */
const IDLE_MS = 10_000
/** Nearly all that a part allocates dies young, and with V8's default a sixth of the time goes to finding that out. */
const YOUNG_MB = 96

const idle = new Set<Thread>()

class ThreadEnded extends Error {}

/** Not of tinypool, whose idle threads keep a script from ending. */
class Thread {
  private readonly worker = new Worker(new URL('./thread.js', import.meta.url), {
    execArgv: [],
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_MB },
  })
  private timer: NodeJS.Timeout | undefined
  private task:
    | { tokenizers: ReadonlyMap<number, LoadedTokenizer>; resolve(answer: Answer): void; reject(error: unknown): void }
    | undefined

  constructor() {
    this.worker.on('message', (message: FromThread) => void this.receive(message))
    this.worker.on('error', (error) => this.end(new ThreadEnded(messageOf(error))))
    this.worker.on('exit', (code) => this.end(new ThreadEnded(`exit code ${code}`)))
  }

  async run(work: Work, tokenizers: ReadonlyMap<number, LoadedTokenizer>, signal: AbortSignal): Promise<Answer> {
    const abandon = (): void => this.end(signal.reason)
    idle.delete(this)
    clearTimeout(this.timer)
    this.worker.ref()
    signal.addEventListener('abort', abandon)
    try {
      const answer = await new Promise<Answer>((resolve, reject) => {
        this.task = { tokenizers, resolve, reject }
        this.worker.postMessage({ work } satisfies ToThread)
      })
      this.worker.unref()
      this.timer = setTimeout(() => this.end(), IDLE_MS).unref()
      idle.add(this)
      return answer
    } finally {
      this.task = undefined
      signal.removeEventListener('abort', abandon)
    }
  }

  private async receive(message: FromThread): Promise<void> {
    if ('answer' in message) return this.task?.resolve(message.answer)
    // A plan that has thrown may have left a question behind.
    const tokenizer = this.task?.tokenizers.get(message.tokenizer)
    const reply = tokenizer ? await answerBorrower(partsOf(tokenizer).engine, message.call) : { error: 'Too late.' }
    this.worker.postMessage({ id: message.id, reply } satisfies ToThread)
  }

  private end(reason?: unknown): void {
    idle.delete(this)
    clearTimeout(this.timer)
    this.task?.reject(reason)
    void this.worker.terminate()
  }
}

export interface Threads {
  /** If its thread ends, as when it runs out of memory, each plan counts as having thrown. */
  run: (work: Work) => Promise<Answer>
  /** Abandons what is not done. */
  stop(): void
}

/** At most so many threads at a time, which start as they are needed. */
export function onThreads(
  count: number,
  tokenizers: ReadonlyMap<number, LoadedTokenizer>,
  outer: AbortSignal | undefined,
): Threads {
  const stopping = new AbortController()
  const { signal } = stopping
  const abort = (): void => stopping.abort(outer!.reason)
  outer?.addEventListener('abort', abort)
  setMaxListeners(0, signal)
  const queue: (() => void)[] = []
  let free = count
  return {
    async run(work) {
      if (free-- <= 0) await new Promise<void>((start) => queue.push(start))
      try {
        signal.throwIfAborted()
        return await ([...idle].at(-1) ?? new Thread()).run(work, tokenizers, signal)
      } catch (error) {
        if (!(error instanceof ThreadEnded)) throw error
        return sameForAll(work.plans, { threw: true })
      } finally {
        free++
        queue.shift()?.()
      }
    },
    stop() {
      outer?.removeEventListener('abort', abort)
      stopping.abort(new Error('No more work is wanted.'))
    },
  }
}

/** V8 compiles anew for each thread. That costs little where it has a core to itself, and seconds where it has none. */
const SECONDS_FOR_A_THREAD = { withSpareCore: 0.75, without: 3 }

/** For work that one thread would do in about so long. One alone would only take the place of the test's own. */
export function threadsFor(seconds: number, cores = availableParallelism()): number {
  const { withSpareCore, without } = SECONDS_FOR_A_THREAD
  const count = Math.max(Math.min(cores / 2, seconds / withSpareCore), Math.min(cores, seconds / without))
  return count < 2 ? 0 : Math.floor(count)
}
