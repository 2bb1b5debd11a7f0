import type { RunContext } from '../core/context.js'
import { FILE_FAULTS } from './file-faults.js'

/** `train-00001-of-00003.parquet`, also with a hash after the count, which differs between the shards of one series. */
const NUMBERED = /^(.*?)(?<!\d)(\d{1,6})([-_]of[-_])(\d{1,6})(?!\d)([^/]*)$/

interface Series {
  total: number
  present: Set<number>
  nameOf(index: number): string
}

/**
 * Reports the shards that the names of `paths` count, and that are not among them. `isWanted` says whether the user's
 * pattern would have matched a name.
 */
export function findMissingShards(
  paths: readonly string[],
  folder: string,
  { faults }: RunContext,
  isWanted: (path: string) => boolean = () => true,
): void {
  for (const series of seriesIn(paths)) {
    const { total, present } = series
    // Most writers count from 0, and some from 1.
    const first = present.has(total) && !present.has(0) ? 1 : 0
    for (let index = first; index < first + total; index++) {
      const name = series.nameOf(index)
      if (present.has(index) || !isWanted(name)) continue
      const note = index === 0 ? `or else number ${total}, if they count from 1` : undefined
      faults.addFile(FILE_FAULTS.missing, { location: { file: `${folder}/${name}` }, note })
    }
  }
}

function seriesIn(paths: readonly string[]): Iterable<Series> {
  const all = new Map<string, Series>()
  for (const path of paths) {
    const [, start = '', index, of = '', total = '', end = ''] = NUMBERED.exec(path) ?? []
    // `best_of_4` has no index, and `8_of_4` is no shard.
    if (index === undefined || Number(index) > Number(total)) continue
    const key = `${start} ${total}`
    const nameOf = (other: number): string => start + String(other).padStart(index.length, '0') + of + total + end
    if (!all.has(key)) all.set(key, { total: Number(total), present: new Set(), nameOf })
    all.get(key)!.present.add(Number(index))
  }
  // A lone name with a bare number, such as `best_1_of_16`, is a shard only after a word that says so.
  return [...all.values()].filter(
    (series) => series.present.size > 1 || /(?<!\d)0\d+[-_]of|(part|shard|chunk)[-_]?\d+[-_]of/i.test(series.nameOf(1)),
  )
}
