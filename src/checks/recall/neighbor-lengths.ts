import type { Entry } from '../../core/entry.js'
import { formatLocation, type Location } from '../../core/location.js'
import { figure, percent, plural } from '../../core/numbers.js'
import type { CheckReport } from '../../core/report.js'
import { encodeGroup } from '../../tokenizers/encode.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'

/** Retro's usual length of a retrieved chunk with its continuation. */
const LONG = 128
const MOST_LISTED = 10
const GROUP = 128

/** Measures neighbors in tokens, a group at a time. */
export class NeighborLengths {
  private count = 0
  private long = 0
  private longest: { tokens: number; location: Location; rank: number }[] = []
  private readonly waiting: (Entry<string> & { rank: number })[] = []

  constructor(
    private readonly tokenizer: LoadedTokenizer,
    private readonly signal: AbortSignal | undefined,
  ) {}

  add(neighbors: readonly string[], location: Location): Promise<void> | undefined {
    neighbors.forEach((value, rank) => this.waiting.push({ value, location, rank }))
    return this.waiting.length >= GROUP ? this.measure() : undefined
  }

  async finish(): Promise<Pick<CheckReport, 'metrics' | 'notes' | 'tables'>> {
    if (this.waiting.length > 0) await this.measure()
    const { count, long, longest } = this
    const [most, share] = [longest[0]?.tokens ?? 0, long / (count || 1)]
    const tenLongest = longest.map(({ tokens }) => tokens)
    const rows = longest.map(({ tokens, location, rank }) => [figure(tokens), formatLocation(location), String(rank)])
    return {
      metrics: { neighbors: { count, longest: most, over128: long, shareOver128: share, tenLongest } },
      notes: [
        `${plural(count, 'neighbor')}: the longest has ${plural(most, 'token')}, and ${figure(long)} (${percent(share)}) have over ${LONG}.`,
      ],
      tables: count > 0 ? [{ title: 'The longest neighbors', columns: ['tokens', 'at', 'neighbor'], rows }] : [],
    }
  }

  private async measure(): Promise<void> {
    const group = this.waiting.splice(0)
    const { ids } = await encodeGroup(this.tokenizer, group, { signal: this.signal, fast: true })
    const measured = group.map(({ location, rank }, i) => ({ tokens: ids[i]!.length, location, rank }))
    this.count += measured.length
    this.long += measured.filter(({ tokens }) => tokens > LONG).length
    this.longest = [...this.longest, ...measured].sort((a, b) => b.tokens - a.tokens).slice(0, MOST_LISTED)
  }
}
