import type { Location, Place } from '../core/location.js'
import { eachPlace } from '../core/places.js'
import type { Finding } from '../core/report.js'
import type { FaultList } from '../run/check.js'
import { MOST_LISTED, type CheckRecord, type ListedRow } from './run.js'

/** Whether some finding has places that its cases leave out. */
export function listsMoreThanCases(findings: Finding[], lists: FaultList[]): boolean {
  return findings.some(({ code, count, cases }) => count > cases.length && lists.some((list) => list.code === code))
}

/** A check as the report has it: with the first of its places as a list of rows, unless its cases name them all. */
export function withListedRows({ lists = [], ...check }: CheckRecord & { lists?: FaultList[] }): CheckRecord {
  if (!listsMoreThanCases(check.findings, lists)) return check
  const rows = new Map<string, ListedRow>()
  let [faults, isCut] = [0, false]
  for (const [code, { note, ...place }] of inTurns(lists)) {
    if ((isCut = faults++ === MOST_LISTED)) break
    const location = withoutToken(place)
    const key = JSON.stringify([location, note])
    const row = rows.get(key) ?? { location, ...(note !== undefined && { note }), codes: [] }
    if (!row.codes.includes(code)) row.codes = [...row.codes, code].sort()
    rows.set(key, row)
  }
  return { ...check, listed: { rows: [...rows.values()].sort(byLocation), isCut } }
}

/** A place of each finding in turn, so that a rare fault is listed whole beside a common one. */
function* inTurns(lists: FaultList[]): Generator<[code: string, place: Place]> {
  const open = new Set(lists.map(({ code, places }) => ({ code, rest: eachPlace(places) })))
  while (open.size > 0) {
    for (const list of open) {
      const next = list.rest.next()
      if (next.done) open.delete(list)
      else yield [list.code, next.value]
    }
  }
}

/** In a shard without rows, the position is all that tells one place from another. */
function withoutToken(place: Location): Location {
  const { position: _position, ...row } = place
  return (row.line ?? row.row ?? row.batch) === undefined ? place : row
}

const byName = new Intl.Collator('en', { numeric: true }).compare

function byLocation({ location: a }: ListedRow, { location: b }: ListedRow): number {
  const keys = ['line', 'fileRow', 'loader', 'batch', 'row', 'position'] as const
  return byName(a.file ?? '', b.file ?? '') || (keys.map((key) => (a[key] ?? -1) - (b[key] ?? -1)).find(Boolean) ?? 0)
}
