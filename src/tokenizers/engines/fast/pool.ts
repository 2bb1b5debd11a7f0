import { availableParallelism } from 'node:os'
import { Worker } from 'node:worker_threads'
import type { FastEngine } from './engine.js'
import type { Job, JobResult } from './kernel.js'

interface Thread {
  worker: Worker
  waiting: { resolve(done: JobResult): void; reject(error: Error): void }[]
}

/** Reading is on the main thread, and cannot feed more than this. */
const MOST_THREADS = 4
/** Each thread has to start, and to fill a cache of its own. */
const CHARACTERS_FOR_A_THREAD = 2e6
export const JOBS_FOR_A_THREAD = 40

/** Runs jobs on worker threads where that pays, and otherwise on this one. Results do not depend on where. */
export class Pool {
  private readonly threads: Thread[] = []

  /** `fixed` is the number of threads that the user asked for. */
  constructor(
    private readonly engine: FastEngine,
    private readonly fixed: number | undefined,
  ) {}

  get size(): number {
    return this.threads.length
  }

  /** `characters` is how many there will be in all, as far as is known. */
  run(job: Job, characters: number): Promise<JobResult> {
    const worthIt = Math.min(MOST_THREADS, availableParallelism() - 1, Math.floor(characters / CHARACTERS_FOR_A_THREAD))
    let [thread] = this.threads.toSorted((a, b) => a.waiting.length - b.waiting.length)
    if (this.size < (this.fixed ?? worthIt) && thread?.waiting.length !== 0) thread = this.start()
    if (!thread || thread.waiting.length >= JOBS_FOR_A_THREAD) return this.engine.runHere(job)
    const { worker, waiting } = thread
    return new Promise((resolve, reject) => {
      waiting.push({ resolve, reject })
      worker.postMessage(job)
    })
  }

  close(reason: Error): void {
    for (const { worker, waiting } of this.threads.splice(0)) {
      void worker.terminate()
      for (const job of waiting.splice(0)) job.reject(reason)
    }
  }

  private start(): Thread {
    const worker = new Worker(new URL('./worker.js', import.meta.url), { workerData: this.engine.shared, execArgv: [] })
    const thread: Thread = { worker, waiting: [] }
    worker.on('message', (done: JobResult) => thread.waiting.shift()?.resolve(done))
    worker.on('error', (error) => this.close(error))
    worker.on('exit', (code) => {
      if (this.threads.includes(thread))
        this.close(new Error(`A thread of the fast engine ended with exit code ${code}.`))
    })
    this.threads.push(thread)
    return thread
  }
}
