const DENSE_LIMIT = 1 << 22

/** Of the ids that occurred. */
export type PartialCounts = Record<'ids' | 'counts', Float64Array>

/** How often each id occurs. */
export class IdCounts {
  private dense = new Float64Array(1 << 16)
  /** For a custom tokenizer whose ids are hashes. */
  private readonly sparse = new Map<number, number>()

  /** Counts ids, and returns how many of them are `watched`. */
  add(ids: ArrayLike<number>, watched: number | undefined): number {
    const before = watched === undefined ? 0 : this.of(watched)
    let { dense } = this
    for (let i = 0, { length } = ids; i < length; i++) {
      const id = ids[i]!
      if (id < dense.length) dense[id]!++
      else if (this.growFor(id)) (dense = this.dense)[id]!++
      else this.sparse.set(id, this.of(id) + 1)
    }
    return watched === undefined ? 0 : this.of(watched) - before
  }

  partial(): PartialCounts {
    const { dense, sparse } = this
    const ids: number[] = []
    for (let id = 0; id < dense.length; id++) if (dense[id]! > 0) ids.push(id)
    for (const id of sparse.keys()) ids.push(id)
    return { ids: new Float64Array(ids), counts: new Float64Array(ids.map((id) => this.of(id))) }
  }

  merge({ ids, counts }: PartialCounts): void {
    for (let i = 0; i < ids.length; i++) {
      const id = ids[i]!
      const count = counts[i]!
      if (id < this.dense.length || this.growFor(id)) this.dense[id]! += count
      else this.sparse.set(id, this.of(id) + count)
    }
  }

  private of(id: number): number {
    return this.dense[id] ?? this.sparse.get(id) ?? 0
  }

  private growFor(id: number): boolean {
    if (id >= DENSE_LIMIT) return false
    const grown = new Float64Array(2 ** Math.ceil(Math.log2(id + 1)))
    grown.set(this.dense)
    this.dense = grown
    return true
  }
}

const RENYI_ORDER = 2.5

/** How evenly the tokens in use are used, from 0 to 1. Counts 3, 2, 1, 1 give 0.8265. One token alone gives 0. */
export function renyiEfficiency(counts: readonly number[]): number {
  if (counts.length < 2) return 0
  const total = counts.reduce((sum, count) => sum + count, 0)
  const power = counts.reduce((sum, count) => sum + (count / total) ** RENYI_ORDER, 0)
  return Math.log(power) / (1 - RENYI_ORDER) / Math.log(counts.length)
}
