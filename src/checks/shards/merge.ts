import { InputError } from '../../core/errors.js'
import { Faults } from '../../core/faults.js'
import { figure, plural, sum } from '../../core/numbers.js'
import { MAX_CASES, type Summary } from '../../core/report.js'
import { mergeTallies, Tally, type Tallied } from '../../core/tally.js'
import { FILE_FAULTS } from '../../io/file-faults.js'
import { shardFindings, type ShardExpectations, type Totals } from './findings.js'
import type { ScanOptions, ShardResult } from './result.js'

/** No document is this long, so a shard of this size without a delimiter has lost them. */
const LONGER_THAN_A_DOCUMENT = 2 ** 23

/** One report from the results of all shards, in file order. */
export function mergeShards(
  results: ShardResult[],
  options: ScanOptions & ShardExpectations,
  description: string,
): Summary {
  const { vocabularySize, eosId } = options
  const tokens = sum(results, (result) => result.tokens)
  if (tokens === 0 && !results.some(({ mismatch }) => mismatch))
    throw new InputError(`There is nothing to check: the shards of ${description} hold no token.`)
  const notes = results.flatMap((result) => result.notes)
  const packed = options.packed ?? arePacked(results)
  const anyDelimiter = results.some(({ delimiters }) => delimiters > 0)
  const totals: Totals = {
    tokens,
    documents: 0,
    mismatched: 0,
    outside: new Tally(),
    unended: new Tally(),
    undivided: new Tally(),
    empty: new Tally(),
    unfilled: new Tally(),
  }
  let [checked, divided, masked] = [0, 0, 0]

  const chunkSize = results.find(({ chunks }) => chunks?.isEvident)?.chunks!.size
  for (const result of results.map((each) => withoutEdges(each, chunkSize))) {
    const { file, kind, mismatch, parts, delimiters, unended } = result
    totals.outside.merge(result.outside)
    totals.unfilled.merge(result.unfilled)
    if (mismatch) totals.mismatched++
    else if (kind === 'documents' || (kind === 'rows' && !packed)) {
      totals.documents += parts - result.cut.count
      checked += parts
      totals.empty.merge(result.empty)
      const filled = parts - result.empty.count
      // A delimiter before each document divides them as well as one after.
      if (result.opened === filled) continue
      // datatrove cuts an untrained end off a document, and the end token with it.
      if (result.masked && unended.count < filled) masked += unended.count
      else totals.unended.merge(unended)
    } else if (result.tokens > 0) {
      divided++
      totals.documents += delimiters
      checked += Math.max(parts, delimiters, 1)
      totals.empty.merge(result.doubled)
      if (eosId !== null && delimiters === 0 && (!anyDelimiter || result.tokens > LONGER_THAN_A_DOCUMENT))
        totals.undivided.add({ file }, () => ({ note: `none in ${plural(result.tokens, 'token')}` }))
    }
  }

  const unread = new Faults()
  for (const { file, tokens: count, mismatch, faults } of results) {
    if (count === 0 && !mismatch) unread.addFile(FILE_FAULTS.empty, { location: { file } })
    unread.merge(faults)
  }
  if (packed && options.packed === undefined && results.some(({ kind }) => kind === 'rows'))
    notes.push('Most rows have one length, so they were taken as packed. If each is a document, set packed: false.')
  if (chunkSize !== undefined)
    notes.push(
      `The shards were shuffled in chunks of ${plural(chunkSize, 'token')}, so a document may be cut at the edge of one.`,
    )
  if (masked > 0)
    notes.push(
      `The end token is missing from ${plural(masked, 'document')} with a loss mask, as when an untrained end is cut off.`,
    )
  if (divided > 0 && eosId === null && options.documents !== undefined)
    throw new InputError(`The documents of ${description} cannot be counted: there is no index, and eosId is null.`, {
      fix: 'Leave documents out.',
    })

  const findings = [...shardFindings(results, totals, options), ...unread.findings()]
  const dtypes = [...new Set(results.flatMap((result) => result.dtypes))]
  const { documents, mismatched } = totals
  const counted =
    divided > 0 && eosId === null
      ? ''
      : ` in ${plural(documents, 'document')}${divided > 0 ? ', by their delimiters' : ''}`
  return {
    checked: Math.max(checked, 1),
    read: `${plural(results.length, 'shard')}${dtypes.length > 0 ? ` of ${dtypes.join(' and ')}` : ''} from ${description}`,
    expected: `shards that agree with their index, with ids from 0 to ${figure(vocabularySize - 1)}${eosId === null ? '' : `, and the id ${eosId} between documents`}`,
    measured: `${plural(tokens, 'token')}${counted}${mismatched > 0 ? `, without ${plural(mismatched, 'shard')} that could not be read` : ''}`,
    metrics: { shards: results.length, tokens, documents, dtypes },
    findings,
    notes,
  }
}

/** Where a shard is not made of chunks of this size, what seemed to lie at their edges is a fault like any other. */
function withoutEdges(result: ShardResult, chunkSize: number | undefined): ShardResult {
  if (!result.chunks || (chunkSize !== undefined && result.chunks.size % chunkSize === 0)) return result
  function joined(...all: Tallied[]): Tallied {
    const { count, places } = mergeTallies(all)
    const cases = all.flatMap((each) => each.cases).sort((a, b) => a.location.row! - b.location.row!)
    return { count, places, cases: cases.slice(0, MAX_CASES) }
  }
  return {
    ...result,
    unended: joined(result.unended, result.cut),
    empty: joined(result.empty, result.rests),
    cut: new Tally(),
  }
}

function arePacked(results: ShardResult[]): boolean {
  const ofRows = results.filter(({ kind }) => kind === 'rows')
  const longest = ofRows.reduce((most, result) => Math.max(most, result.longest), 0)
  let [rows, full] = [0, 0]
  for (const result of ofRows) {
    rows += result.parts
    if (result.longest === longest) full += result.atLongest
  }
  return full > 1 && full * 2 > rows
}
