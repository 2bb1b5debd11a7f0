import type { Location } from '../../core/location.js'
import type { Message } from '../messages.js'

/** Where a message is stored, if its conversation was put together from several rows or from a tree. */
export interface Origin {
  location: Location
  /** Its place in a tree: `prompt.replies[1]`. */
  path?: string
}

// Registered, because Vitest may load this package twice: once through Vite and once through Node.
const ORIGIN = Symbol.for('vitest-llm-data.origin')

/** Not enumerable, so that a message stays plain data. */
export function withOrigin(message: Message, origin: Origin): Message {
  return Object.defineProperty({ ...message }, ORIGIN, { value: origin })
}

export function originOf(message: object): Origin | undefined {
  return (message as { [ORIGIN]?: Origin })[ORIGIN]
}

/** The branches of a chain or a tree share their first messages. This tells whether a fault of one is new. */
export function firstReports(): (message: object | undefined, fault: object) => boolean {
  const reported = new WeakMap<object, object[]>()
  return (message, fault) => {
    if (!message || !originOf(message)) return true
    const earlier = reported.get(message) ?? []
    if (earlier.includes(fault)) return false
    reported.set(message, [...earlier, fault])
    return true
  }
}
