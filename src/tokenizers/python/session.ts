import { clearTimeout, setTimeout } from 'node:timers'
import type { Answer, Request } from '../../core/calls.js'
import type { PythonCalls } from '../../io/python/calls.js'
import type { Calls } from './protocol.js'

/** A start imports the user's libraries again, which takes seconds. */
const IDLE_MS = 60_000

/** Takes calls in turn. The process starts again when it is needed, and keeps Node alive only while it works. */
export class Session {
  private running: PythonCalls<Calls> | undefined
  private last: Promise<unknown> = Promise.resolve()
  private idle: NodeJS.Timeout | undefined

  constructor(private readonly start: () => PythonCalls<Calls>) {}

  describe(): Promise<string> {
    return this.inTurn((running) => running.described, undefined)
  }

  ask<K extends keyof Calls>(name: K, request: Request<K, Calls>, signal?: AbortSignal): Promise<Answer<K, Calls>> {
    return this.inTurn((running) => running.ask(name, request, `in ${name}`), signal)
  }

  private inTurn<T>(call: (running: PythonCalls<Calls>) => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
    const result = this.last.then(async () => {
      signal?.throwIfAborted()
      clearTimeout(this.idle)
      const running = (this.running ??= this.start())
      const stop = (): void => {
        this.running = undefined
        void running.stop()
      }
      signal?.addEventListener('abort', stop)
      running.keepNodeAlive(true)
      try {
        const answer = await call(running)
        running.keepNodeAlive(false)
        this.idle = setTimeout(stop, IDLE_MS).unref()
        return answer
      } catch (error) {
        stop()
        signal?.throwIfAborted()
        throw error
      } finally {
        signal?.removeEventListener('abort', stop)
      }
    })
    this.last = result.catch(() => {})
    return result
  }
}
