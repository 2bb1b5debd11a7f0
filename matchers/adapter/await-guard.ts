import { chai, type TestContext } from 'vitest'
import { whenFinished } from './finish.js'

type Method = (this: object, ...args: unknown[]) => Promise<void>

/**
 * Fails a test that does not await this matcher; it would otherwise pass whatever the check finds.
 * The assertion method is wrapped, not the matcher, because Vitest itself always awaits the latter.
 */
export function requireAwait(name: string): void {
  chai.util.overwriteMethod(chai.Assertion.prototype, name, (assert: Method): Method => {
    return function guarded(...args) {
      const forgotten = new Error(`${name} is async, and was not awaited. Write: await expect(...).${name}(...)`)
      Error.captureStackTrace(forgotten, guarded)
      const outcome = assert.apply(this, args).catch((error: unknown) => Promise.reject(pointAtCall(error, forgotten)))
      const test: { type: string; context: TestContext } | undefined = chai.util.flag(this, 'vitest-test')
      if (test?.type !== 'test') return outcome

      const isGuarded = whenFinished(test.context, () => {
        if (!watched.awaited) throw forgotten
      })
      if (!isGuarded) return outcome
      const watched = watch(outcome)
      return watched.promise
    }
  })
}

function watch(outcome: Promise<void>): { promise: Promise<void>; awaited: boolean } {
  // A failure that is awaited late, or never, is this guard's business and no unhandled rejection.
  outcome.catch(() => {})
  // `catch` and `finally` are inherited, and both go through `then`.
  const watched = { promise: Object.create(Promise.prototype) as Promise<void>, awaited: false }
  // oxlint-disable-next-line unicorn/no-thenable
  watched.promise.then = (...handlers) => {
    watched.awaited = true
    return outcome.then(...handlers)
  }
  return watched
}

/** Gives a failure, bad input or misuse the stack of the user's call. Any other error keeps its own. */
function pointAtCall(error: unknown, call: Error): unknown {
  const { name, message } = error as Error
  if (name === 'InputError' || name === 'UsageError' || Object.hasOwn(Object(error) as object, 'actual')) {
    ;(error as Error).stack = `${name}: ${message}${call.stack?.slice(call.stack.indexOf('\n'))}`
  }
  return error
}
