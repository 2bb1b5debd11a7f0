import { chai, type TestContext } from 'vitest'
import { UsageError } from '../../src/core/errors.js'
import { whenFinished } from './finish.js'
import { framesAbove, pointAt } from './stack.js'

type Method = (this: object, ...args: unknown[]) => Promise<void>

/**
 * Fails a test that does not await this matcher; it would otherwise pass whatever the check finds.
 * The assertion method is wrapped, not the matcher, because Vitest itself always awaits the latter.
 */
export function requireAwait(name: string): void {
  chai.util.overwriteMethod(chai.Assertion.prototype, name, (assert: Method): Method => {
    return function guarded(...args) {
      const frames = framesAbove(guarded)
      const outcome = assert.apply(this, args).catch((error: unknown) => Promise.reject(pointAt(frames, error)))
      const test: { type: string; context: TestContext } | undefined = chai.util.flag(this, 'vitest-test')
      if (test?.type !== 'test') return outcome

      const isGuarded = whenFinished(test.context, () => {
        const message = `${name} is async, and was not awaited. Write: await expect(...).${name}(...)`
        if (!watched.awaited) throw pointAt(frames, new UsageError(message))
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
