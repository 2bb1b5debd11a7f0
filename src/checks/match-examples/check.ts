import { batchesOf } from '../../batches/batches.js'
import { examplesBehind } from '../../batches/collate.js'
import { documentSpans } from '../../batches/documents.js'
import { paddingIdsOf, type PaddingIds } from '../../batches/padding.js'
import { holdsPairs } from '../../batches/pairs.js'
import { createContext, type RunContext } from '../../core/context.js'
import type { RowFault } from '../../core/faults.js'
import { readForCheck, type Feed } from '../../core/feed.js'
import { formatLocation } from '../../core/location.js'
import { figure, plural } from '../../core/numbers.js'
import { is } from '../../core/options.js'
import { Tally, type Describe } from '../../core/tally.js'
import { isPairExample } from '../../formats/example.js'
import { formatOf } from '../../formats/tokenize.js'
import { Pieces } from '../../tokenizers/pieces.js'
import { firstMismatch } from '../../tokenizers/show.js'
import { optionalTokenizer } from '../../tokenizers/tokenizer.js'
import { createFold, type Check } from '../check.js'
import { SPECIAL_ID_RULES, type SpecialIdOptions } from '../common/options.js'
import { refuseNothing, sequenceReader, type ExampleOrBatch, type Sequence } from '../common/sequences.js'
import { showMask } from '../common/show-mask.js'
import { viewTokens } from '../views/viewers.js'

/** One document, without padding. `offset` is where it starts in its row. */
type UnpaddedDocument = Pick<Sequence, 'location' | 'ids' | 'trained' | 'stray' | 'mayEndInPadding'> & {
  offset: number
}

const UNLIKE: RowFault = {
  code: 'example-mismatch',
  unit: 'sequence',
  what: 'unlike the reference',
  cause: 'The two use another template, special tokens, mask or length limit; or one shuffles or drops rows.',
  fix: 'Turn shuffling off, take the same rows of both, and mend the side that is wrong at the first difference.',
}

export const toMatchExamples: Check<[reference: unknown], SpecialIdOptions> = {
  name: 'toMatchExamples',
  subject: 'batches',
  parameters: { reference: is.checkedLater },
  options: SPECIAL_ID_RULES,
  async plan({ name, subject, options, context }, given) {
    const [feed, reference] = [batchesOf(name, subject), batchesOf(name, given)]
    const format = (await formatOf(reference)) ?? (await formatOf(feed))
    const tokenizer = optionalTokenizer(name, options) ?? format?.tokenizer
    const known = { ...paddingIdsOf(feed, options, tokenizer), tokenizer }
    const pieces = tokenizer && new Pieces(tokenizer)
    const itemOf = sequenceReader(feed, known)
    const theirItems = readItems(reference, known, { ...context, progress: createContext().progress })
    const waiting: UnpaddedDocument[] = []
    let paired: boolean | undefined

    /** The reference's next document. With the subject's first item, its own first tells whether both hold pairs. */
    async function nextWanted(own?: ExampleOrBatch): Promise<UnpaddedDocument | undefined> {
      while (waiting.length === 0) {
        const { done, value: item } = await theirItems.next()
        if (done) break
        paired ??= arePaired([own!, item])
        waiting.push(...documentsIn(item, paired))
      }
      return own ? waiting[0] : waiting.shift()
    }

    return createFold({
      feed,
      unit: 'item',
      viewer: () => viewTokens({ name, options: known, context }, feed),
      close: () => theirItems.return(undefined),
      start: () => ({ compared: 0, tokens: 0, unmatched: new Tally(1) }),
      async add(state, entry, { flag }) {
        const item = itemOf(entry)
        if (paired === undefined) await nextWanted(item)
        for (const got of documentsIn(item, paired!)) {
          const wanted = await nextWanted()
          state.compared++
          if (!wanted) {
            state.unmatched.add(got.location, () => ({ note: 'the reference ends before this one' }))
            continue
          }
          dropPadding(got, wanted)
          dropPadding(wanted, got)
          state.tokens += wanted.ids.length
          if (!got.trained || !wanted.trained)
            context.notes.add('One side has neither labels nor a loss mask, so only ids were compared.')
          const inIds = firstMismatch(got.ids, wanted.ids)
          // Nothing predicts the first token, so its mask makes no difference.
          const inMask = got.trained && wanted.trained?.findIndex((counts, i) => i > 0 && counts !== got.trained![i])
          const position = inIds ?? (inMask === -1 ? undefined : inMask)
          if (position === undefined) {
            const odd = [got, wanted].find(({ stray }) => stray !== undefined)
            const note = 'a label on padding, or one that is not its token'
            if (odd) flag(UNLIKE, () => ({ position: odd.stray, note }), odd.location)
            continue
          }
          await pieces?.learn([...got.ids, ...wanted.ids])
          const describe: Describe = () => ({
            position: got.offset + position,
            note: `${inIds === undefined ? 'another mask' : 'other ids'} than ${formatLocation(wanted.location)} of the reference`,
            evidence: {
              'here, ⟦trained⟧': showMask(got, position, pieces),
              reference: showMask(wanted, position, pieces),
            },
          })
          flag(UNLIKE, describe, got.location)
        }
      },
      async finish({ compared, tokens, unmatched }, { faults }) {
        for (let wanted; (wanted = await nextWanted()); compared++)
          unmatched.add(wanted.location, () => ({ note: 'the subject ends before this one' }))
        const extra = unmatched.count
        refuseNothing(tokens + extra, feed, context)
        const differing = faults.tallyOf(UNLIKE).merge(unmatched).count
        return {
          checked: compared,
          read: `${plural(compared, 'sequence')} from ${feed.description}, against ${reference.description}`,
          expected: 'the ids and masks of the reference, in its order, less padding',
          measured: `${figure(differing)} of ${plural(compared, 'sequence')} differ${extra > 0 ? `, ${figure(extra)} of them by being on one side only` : ''}`,
          metrics: { sequences: compared, differing, unmatched: extra },
        }
      },
    })
  },
}

async function* readItems(
  feed: Feed<unknown>,
  known: PaddingIds,
  context: RunContext,
): AsyncGenerator<ExampleOrBatch, void> {
  const itemOf = sequenceReader(feed, known)
  for await (const chunk of readForCheck(feed, 'item', context)) for (const entry of chunk) yield itemOf(entry)
}

function arePaired(firsts: ExampleOrBatch[]): boolean {
  return (
    firsts.every(({ batch }) => batch && holdsPairs(batch)) ||
    firsts.some(
      ({ rows, batch }) => rows[0]?.sequences.length === 2 || (batch && examplesBehind(batch).some(isPairExample)),
    )
  )
}

/** A last token that may be EOS or padding is padding if the other side ends before it. */
function dropPadding(own: UnpaddedDocument, other: UnpaddedDocument): void {
  if (!own.mayEndInPadding || own.ids.length !== other.ids.length + 1) return
  own.ids.pop()
  own.trained?.pop()
}

function* documentsIn(item: ExampleOrBatch, paired: boolean): Generator<UnpaddedDocument> {
  const sequences = item.rows.flatMap((row) => row.sequences)
  // A batch of pairs has all chosen rows first.
  const half = sequences.length / 2
  const ordered =
    paired && item.batch && Number.isInteger(half)
      ? sequences.map((_, i) => sequences[(i >> 1) + (i & 1) * half]!)
      : sequences
  for (const sequence of ordered) {
    const { location, ids, trained, end, hidden, stray, mayEndInPadding } = sequence
    for (const [i, [from, to]] of documentSpans(sequence).entries()) {
      if (to <= from) continue
      const until = hidden?.has(to) ? to + 1 : to
      const own = ids.slice(from, until)
      own[0] = hidden?.get(from) ?? own[0]!
      yield {
        location,
        stray: i === 0 ? stray : undefined,
        mayEndInPadding: mayEndInPadding && to === end,
        offset: from,
        ids: own,
        trained: trained?.slice(from, until),
      }
    }
  }
}
