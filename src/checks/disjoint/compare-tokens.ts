import type { PaddingIds } from '../../batches/padding.js'
import { formatLocation } from '../../core/location.js'
import { figure, plural } from '../../core/numbers.js'
import { quote } from '../../core/quote.js'
import { MAX_CASES, type Case } from '../../core/report.js'
import { Tally } from '../../core/tally.js'
import { Pieces } from '../../tokenizers/pieces.js'
import type { LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { SPLIT_TOO_EARLY, STOCK_PHRASES, type Compared, type Request } from './comparison.js'
import type { Advices } from './overlaps.js'
import { readInStep } from './reading.js'
import { usualRun } from './run-length.js'
import { findSharedTokens, type TokenMatch } from './shared-tokens.js'
import { TokenIndex } from './token-index.js'
import { locateToken } from './token-rows.js'
import type { SideRow, TokenSide } from './token-side.js'
import { TokenStream } from './token-stream.js'

export interface KnownIds extends PaddingIds {
  tokenizer: LoadedTokenizer | undefined
}

const SHORT_UNDER = 8
/** So many rows show how the larger side is laid out. */
const FIRST_ROWS = 8
const [IDS_SHOWN, DECODED] = [12, 100]

const ADVICES: Advices = {
  contamination: {
    what: 'with tokens that the other side has too',
    cause: SPLIT_TOO_EARLY,
    fix: 'Remove duplicates, then split by document, and only then tokenize and pack. If the shared tokens are only boilerplate, raise ngram.',
  },
  'short-overlap': {
    what: `with a document of under ${SHORT_UNDER} tokens that the other side has too`,
    ...STOCK_PHRASES,
  },
}

export async function compareTokens(
  subject: TokenSide,
  other: TokenSide,
  { padId, eosId, tokenizer }: KnownIds,
  { ngram, overlaps, signal }: Request,
): Promise<Compared> {
  const [smaller, larger] = await readInStep(subject, other)
  while (larger.waiting.length < FIRST_ROWS && (await larger.advance()));
  const subjectIsSmaller = smaller === subject
  const widths = [smaller.windowWidth(), larger.windowWidth()]
  const endId = eosId ?? larger.soleEnd()
  const delimiters = [padId, eosId, tokenizer?.special.bos, ...smaller.delimiters(), ...larger.delimiters()]
  const stream = new TokenStream(smaller.waiting.splice(0), widths[0])
  if (endId !== undefined) await stream.divideAt(endId, tokenizer)
  const run = ngram ?? usualRun(stream.ids, widths)
  const index = new TokenIndex(stream, run, new Set(delimiters.filter((id) => id !== undefined)))
  await index.learn(signal)

  const pieces = tokenizer && new Pieces(tokenizer)
  function sidesOf(match: TokenMatch): { row: SideRow; at: number }[] {
    return subjectIsSmaller ? [stream.rowAt(match.from), match] : [match, stream.rowAt(match.from)]
  }
  async function describe(match: TokenMatch): Promise<Case> {
    const [location, there] = sidesOf(match).map(({ row, at }) => locateToken(row, at))
    const ids = Array.from(stream.ids.subarray(match.from, match.from + Math.min(match.length, DECODED)))
    const numbers = `${ids.slice(0, IDS_SHOWN).join(' ')}${ids.length > IDS_SHOWN ? ' …' : ''}`
    const how = match.kind === 'whole' ? `the same ${plural(match.length, 'token')} as` : 'shares a run with'
    return {
      location: location!,
      note: `${how} ${formatLocation(there!)} of the other side`,
      evidence: { shared: pieces ? quote(await pieces.excerpt(ids)) : numbers },
    }
  }

  const doubtful = new Map<SideRow, TokenMatch>()
  function found(match: TokenMatch): void {
    const sides = sidesOf(match)
    const { row, at } = sides[0]!
    if (row.code === 'contamination' || doubtful.has(row)) return
    if (match.kind === 'doubtful') return void doubtful.set(row, match)
    const isShort = match.kind === 'whole' && match.length < SHORT_UNDER && sides.every((each) => !each.row.hasPrompt)
    overlaps.add(row, isShort ? 'short-overlap' : 'contamination', () => describe(match), locateToken(row, at))
  }
  const isCut = widths[1] !== undefined
  const { inTemplates } = await findSharedTokens({
    index,
    smaller,
    larger,
    isCut,
    subjectIsSmaller,
    signal,
    found,
  })

  const doubted = new Tally()
  for (const [row, match] of [...doubtful].sort(([a], [b]) => a.index - b.index)) {
    const shown = doubted.count < MAX_CASES ? await describe(match) : undefined
    doubted.add(locateToken(row, sidesOf(match)[0]!.at), () => ({ note: shown!.note, evidence: shown!.evidence }))
  }
  const doubts = doubted.findings('template-overlap', {
    summary: `${plural(doubted.count, subject.unit)} with a shared run that several rows have, but too few for a template`,
    cause: 'It may be boilerplate or a rare system prompt. But it may be a passage that leaked more than once.',
    fix: "If it is boilerplate, allow: ['template-overlap']. Otherwise remove it from the training side.",
  })
  const notes: string[] = []
  if (inTemplates > 0)
    notes.push(
      `Passed over, as templates that many rows have: ${figure(inTemplates)} of the smaller side's ${plural(stream.ids.length, 'token')}.`,
    )
  if (stream.isCut && isCut && stream.documents.length < 2)
    notes.push('Nothing says where documents end in these windows, so one that is shorter than a run can be missed.')
  return { subject, other, shared: 'tokens', run: plural(run, 'token'), advices: ADVICES, doubts, notes }
}
