import { setTimeout } from 'node:timers'
import { finishReading, groupColumns, Twins, type RunContext, type SharedFeed } from '../core/context.js'
import type { Chunks, Entry } from '../core/entry.js'
import { Party, type Turns } from './turns.js'

/** How long a source that nobody reads any more may take to close. No check's limit covers that time. */
const CLOSING_MS = 2000

type Message = { chunk: Entry<unknown>[] } | { error: unknown } | 'end'

interface Reader {
  party: Party
  context: RunContext
  /** There while it waits. */
  receive?: (message: Message) => void
}

/** One reading of a feed for all who join it. A chunk goes to each of them before the next is read. */
export class SharedReading {
  readonly party = new Party()
  /** There once it has started. */
  context: RunContext | undefined
  private readonly readers = new Set<Reader>()
  hasEnded = false
  private isPastStart = false

  constructor(
    readonly source: SharedFeed<unknown>,
    private readonly turns: Turns,
  ) {}

  /** Who comes later than its first chunk, or may need other columns, has to read alone. */
  get isOpen(): boolean {
    return !this.isPastStart && this.context?.columns === undefined
  }

  get isDue(): boolean {
    return !this.context && this.readers.size > 0
  }

  async *join(party: Party, context: RunContext): Chunks<unknown> {
    const reader: Reader = { party, context }
    const { signal } = party.stop
    const abandon = (): void => {
      this.readers.delete(reader)
      reader.receive?.({ error: signal.reason })
      if (this.readers.size === 0 && this.context) this.turns.stop(this.party, signal.reason)
    }
    signal.throwIfAborted()
    signal.addEventListener('abort', abandon)
    this.readers.add(reader)
    party.sources.add(this.party)
    if (this.source.worksForReaders) this.party.sharedBy++
    try {
      for (;;) {
        signal.throwIfAborted()
        const message = await new Promise<Message>((receive) => {
          reader.receive = receive
          party.pause()
        })
        if (message === 'end') return
        if ('error' in message) throw message.error
        context.progress.share = this.context!.progress.share
        yield message.chunk
      }
    } finally {
      signal.removeEventListener('abort', abandon)
      this.readers.delete(reader)
      this.tell(context)
    }
  }

  /** `admit` starts the checks that were planned by a look at the first chunk, so that they get it too. */
  async run(base: RunContext, admit: () => Promise<void>): Promise<void> {
    const wishes = [...this.readers].map(({ context }) => context)
    const context = (this.context = {
      ...base,
      redact: wishes.some(({ redact }) => redact),
      rowHooks: [...new Set(wishes.flatMap(({ rowHooks = [] }) => rowHooks))],
      twins: wishes.some(({ rowHooks }) => rowHooks?.length) ? new Twins() : undefined,
      flagsMisfits: wishes.some(({ flagsMisfits }) => flagsMisfits),
      allGroupBy: wishes.flatMap(groupColumns),
      columns: wishes.every(({ columns }) => columns) ? wishes.flatMap(({ columns }) => columns!) : undefined,
    })
    const send = async (message: Message): Promise<void> => {
      for (const reader of this.readers) {
        await this.turns.give(reader.party, () => reader.receive!(message))
        if (!this.isPastStart) await admit()
      }
      this.isPastStart = true
    }
    try {
      for await (const chunk of this.source.read(context)) {
        await send({ chunk })
        if (this.readers.size > 0) continue
        setTimeout(() => this.party.pause(), CLOSING_MS).unref()
        return
      }
      await finishReading(context)
      await send('end')
    } catch (error) {
      await send({ error })
    } finally {
      this.hasEnded = true
    }
  }

  /** Passes on what the reading has found. The last to leave early also takes over what is left to verify. */
  private tell({ faults, notes, hubSources, afterReading, twins }: RunContext): void {
    if (!this.context) return
    faults.merge(this.context.faults.counts())
    for (const [code, pairs] of this.context.twins ?? []) twins?.set(code, pairs)
    for (const note of this.context.notes) notes.add(note)
    for (const [source, revision] of this.context.hubSources) hubSources.set(source, revision)
    if (this.readers.size === 0) for (const verify of this.context.afterReading) afterReading.add(verify)
  }
}
