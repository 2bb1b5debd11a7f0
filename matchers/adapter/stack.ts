/** Gives a failure, bad input or misuse the frames of the user's call. Any other error keeps its own. */
export function pointAt(frames: string, error: unknown): unknown {
  const { name, message } = Object(error) as Error
  if (name === 'InputError' || name === 'UsageError' || Object.hasOwn(Object(error) as object, 'actual'))
    (error as Error).stack = `${name}: ${message}\n${frames}`
  return error
}

/** The stack above the call of a function, less its first `skipped` frames. */
export function framesAbove(called: (...args: never[]) => unknown, skipped = 0): string {
  const holder = { stack: '' }
  Error.captureStackTrace(holder, called)
  return holder.stack
    .split('\n')
    .slice(1 + skipped)
    .join('\n')
}
