import { UsageError } from '../../core/errors.js'
import { figure, plural } from '../../core/numbers.js'
import type { Found } from '../../core/report.js'
import { WORD, type Unit } from '../common/words.js'
import { SPLIT_TOO_EARLY, STOCK_PHRASES, type Compared, type Request } from './comparison.js'
import type { Advices } from './overlaps.js'
import { ParaphrasedRows } from './paraphrased.js'
import { readInStep } from './reading.js'
import { describeOverlap } from './shared-case.js'
import { findSharedText } from './shared-text.js'
import type { TextSide } from './text-side.js'

const ADVICES: Advices = {
  contamination: {
    what: 'with text that the other side has too',
    cause: SPLIT_TOO_EARLY,
    fix: 'Remove these rows from the training side. If the shared text is only an instruction, name the content in by.',
  },
  'short-overlap': { what: 'of under 5 words that the other side has too', ...STOCK_PHRASES },
}

const WITH_PARAPHRASES: Advices = {
  ...ADVICES,
  contamination: {
    what: 'with text that the other side has too, in these or other words',
    cause: `${SPLIT_TOO_EARLY} Or a model rewrote held-out rows, or recalled them when it generated data.`,
    fix: `${ADVICES.contamination.fix} If the paraphrases are other questions, raise similarity in embeddings.`,
  },
}

export async function compareText(subject: TextSide, other: TextSide, unit: Unit, request: Request): Promise<Compared> {
  const { ngram = unit === 'character' ? 50 : 13, overlaps, signal, search } = request
  const [smaller, larger] = await readInStep(subject, other)
  const { part, options } = subject.reading
  if (options.byIsShared && part.columns && subject.unit !== 'row' && other.unit !== 'row')
    throw new UsageError(
      'toBeDisjointFrom: by names a column, but both sides are text. Leave it out, or use dataset().',
    )
  const paraphrased = search && new ParaphrasedRows(search, smaller === subject, request)
  await paraphrased?.hold(smaller)
  const templates = await findSharedText({
    smaller,
    larger,
    subjectIsSmaller: smaller === subject,
    measure: { unit, run: ngram * WORD },
    signal,
    found: (own, theirs, match) =>
      overlaps.add(own.item, match.kind === 'short' ? 'short-overlap' : 'contamination', () =>
        describeOverlap({ own, other: theirs, match }, unit),
      ),
    afterwards: paraphrased && ((item) => paraphrased.add(item)),
  })
  await paraphrased?.flush()

  const notes = search?.notes() ?? []
  let doubts: Found[] = []
  const { inLarger } = templates
  if (inLarger.count < Math.min(100, larger.rows / 10)) {
    doubts = inLarger.findings('template-overlap', {
      summary: `text that was passed over as a template is in only ${figure(inLarger.count)} of the larger side's ${plural(larger.rows, larger.unit)}`,
      cause:
        'Many rows of the smaller side share it, as they would an instruction. But it may be a passage that several questions are about.',
      fix: 'Compare that passage by itself: name its column in by, or call the column context.',
    })
  }
  if (templates.rows > 0) {
    notes.push(
      `Text that ${plural(templates.least, smaller.unit)} or more of ${smaller === subject ? 'this' : 'the other'} side have was taken for a template, and passed over in ${figure(templates.rows)}.`,
    )
  }
  for (const { leftOut, reading, unit: noun } of [subject, other]) {
    if (leftOut > 0)
      notes.push(`Left out, for want of text: ${plural(leftOut, noun)} of ${reading.options.feed.description}.`)
  }
  return {
    subject,
    other,
    shared: 'text',
    run: plural(ngram, unit ?? 'word'),
    advices: search ? WITH_PARAPHRASES : ADVICES,
    doubts,
    notes,
  }
}
