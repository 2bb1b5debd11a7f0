/** The first pieces of a stream, until there is enough, and the whole stream with those pieces put back. */
export async function peek<T extends { length: number }>(
  stream: AsyncIterable<T>,
  enough: number,
): Promise<{ head: T[]; whole: boolean; all: AsyncIterable<T> }> {
  const iterator = stream[Symbol.asyncIterator]()
  const head: T[] = []
  let whole = false
  let failure: { error: unknown } | undefined
  try {
    for (let length = 0; length < enough && !whole;) {
      const next = await iterator.next()
      if (next.done) whole = true
      else length += head[head.push(next.value) - 1]!.length
    }
  } catch (error) {
    // A fault further on must not hide the rows before it.
    if (head.length === 0) throw error
    failure = { error }
  }
  async function* all(): AsyncIterable<T> {
    yield* head
    if (failure) throw failure.error
    if (!whole) yield* { [Symbol.asyncIterator]: () => iterator }
  }
  return { head, whole, all: all() }
}
