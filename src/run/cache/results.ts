import { deserialize, serialize } from 'node:v8'
import type { PartFacts } from '../../io/ledger.js'
import type { Slice } from '../../io/paths.js'
import type { Member, Outcome, Team } from '../parts/team.js'
import { keyOfResults } from './keys.js'
import { Store } from './store.js'

/** An entry: what one plan gave for each part of one file. */
type Stored = { slice: Slice | undefined; facts: PartFacts; result: Uint8Array }[]

/** The cache, for the files and plans of one team. */
export class CachedResults {
  private readonly store: Store
  /** The hash of each file. One that cannot be read has none, and its reader will say why. */
  private readonly contents: (string | undefined)[] = []
  /** Of the file that is being read. A plan that has failed on a part of it is set to null. */
  private readonly gathered = new Map<Member, Stored | null>()

  constructor(private readonly team: Team) {
    this.store = new Store(team.cacheFolder!)
  }

  /** Hashes the files, and returns for each the members that have no entry. */
  async findMisses(signal: AbortSignal | undefined): Promise<Member[][]> {
    const { listing, members } = this.team
    const misses: Member[][] = []
    for (const [index, file] of listing.files.entries()) {
      this.contents[index] = await listing.contentOf(file, signal).catch(() => undefined)
      signal?.throwIfAborted()
      const found = await Promise.all(
        members.map((member) => this.withKey(member, index, (key) => this.store.has(key))),
      )
      misses.push(members.filter((_, i) => !found[i]))
    }
    return misses
  }

  async read(member: Member, index: number): Promise<Outcome[] | undefined> {
    const bytes = await this.withKey(member, index, (key) => this.store.read(key))
    return (
      bytes &&
      (deserialize(bytes) as Stored).map(({ slice, facts, result }) => ({
        index,
        file: { ...this.team.listing.files[index]!, slice },
        facts,
        results: new Map([[member, result]]),
        isFromCache: true,
      }))
    )
  }

  /** Call with each part that was read, in order. The last of a file writes its entries. */
  async keep({ index, file: { slice }, facts, results, distrusted }: Outcome): Promise<void> {
    const { gathered } = this
    for (const [member, result] of results) {
      if (!(result instanceof Uint8Array) || distrusted) gathered.set(member, null)
      else if (!slice?.from) gathered.set(member, [{ slice, facts, result }])
      else gathered.get(member)?.push({ slice, facts, result })
    }
    if (slice?.to !== undefined) return
    const whole = [...gathered].filter(([member, stored]) => stored && results.has(member))
    gathered.clear()
    await Promise.all(
      whole.map(([member, stored]) => this.withKey(member, index, (key) => this.store.write(key, serialize(stored)))),
    )
  }

  close(): Promise<void> {
    return this.store.prune()
  }

  private async withKey<T>({ key }: Member, index: number, use: (key: Buffer) => Promise<T>): Promise<T | undefined> {
    const [{ files }, content] = [this.team.listing, this.contents[index]]
    if (content === undefined) return undefined
    return use(keyOfResults(key!, { name: files[index]!.name, content, isAlone: files.length === 1 }))
  }
}
