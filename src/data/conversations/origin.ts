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
