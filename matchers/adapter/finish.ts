import type { TestContext } from 'vitest'

/** False if it is too late: Vitest takes no more hooks while a test's `onTestFinished` or `onTestFailed` runs. */
export function whenFinished(context: TestContext | undefined, hook: () => void): boolean {
  try {
    context?.onTestFinished(hook)
    return context !== undefined
  } catch {
    return false
  }
}
