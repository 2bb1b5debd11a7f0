import { cutOff, ensure } from '../damage.js'
import { bodyLength, inspectMessage, MARKER, PREFIX, withMarker, type Message } from './message.js'

/** The messages of an Arrow stream. `onOpenEnd` is called if it stops between two messages, without its end marker. */
export async function* streamMessages(bytes: AsyncIterable<Buffer>, onOpenEnd: () => void): AsyncIterable<Message> {
  const chunks = bytes[Symbol.asyncIterator]()
  let held: Buffer = Buffer.alloc(0)

  async function hasMore(): Promise<boolean> {
    while (held.length === 0) {
      const next = await chunks.next()
      if (next.done) return false
      held = next.value
    }
    return true
  }

  /** `start` and the next bytes, in memory of their own, which typed arrays need for their alignment. */
  async function extend(start: Buffer, length: number): Promise<Buffer> {
    ensure(length >= 0, 'A message has a negative length.')
    const whole = Buffer.from(new ArrayBuffer(start.length + length))
    for (let filled = start.copy(whole); filled < whole.length;) {
      if (!(await hasMore())) throw cutOff('Arrow')
      const copied = held.copy(whole, filled)
      held = held.subarray(copied)
      filled += copied
    }
    return whole
  }

  const nextInteger = async (): Promise<number> => (await extend(Buffer.alloc(0), 4)).readInt32LE(0)

  try {
    for (let hasMarkers: boolean | undefined; await hasMore();) {
      const first = await nextInteger()
      hasMarkers ??= first === MARKER
      ensure(hasMarkers === (first === MARKER), 'A message lacks its marker.')
      const length = hasMarkers ? await nextInteger() : first
      if (length === 0) return ensure(!(await hasMore()), 'The stream ends, but the file goes on.')
      const head = withMarker(await extend(Buffer.alloc(0), length))
      yield inspectMessage(await extend(head, bodyLength(head.subarray(PREFIX))))
    }
    onOpenEnd()
  } finally {
    await chunks.return?.()
  }
}
