import { batchesOf, loadersIn, traitsOf } from '../../batches/batches.js'
import { isWholeShards } from '../../batches/shards.js'
import { finishReading, type RunContext } from '../../core/context.js'
import { UsageError } from '../../core/errors.js'
import { nothingToCheck, type Feed } from '../../core/feed.js'
import { figure, plural } from '../../core/numbers.js'
import { is } from '../../core/options.js'
import type { Summary } from '../../core/report.js'
import { rowsOf } from '../../data/rows.js'
import { formatOf } from '../../formats/tokenize.js'
import { optionalTokenizer } from '../../tokenizers/tokenizer.js'
import type { Check } from '../check.js'
import { noTokens } from '../common/batches.js'
import { SPECIAL_ID_RULES, type SpecialIdOptions } from '../common/options.js'
import { IdSample } from '../foreign-tokens/sample.js'
import { examine } from './examine.js'
import { lossesOf } from './losses.js'
import type { Sequence } from './sequences.js'
import { traced, type Trace } from './trace.js'
import { judgeRows } from './verdicts.js'

export const toMatchSource: Check<[source: unknown], SpecialIdOptions> = {
  name: 'toMatchSource',
  subject: 'batches',
  parameters: { source: is.checkedLater },
  options: SPECIAL_ID_RULES,
  async plan({ name, subject, options, context }, given) {
    const source = rowsOf(name, given)
    const list = loadersIn(name, subject)
    const loaders = list.map((each) => batchesOf(name, each))
    const first = loaders[0]!
    const tokenizer =
      (await formatOf(first))?.tokenizer ?? optionalTokenizer(name, options) ?? traitsOf(first).tokenizer
    if (!tokenizer) throw new UsageError(`${name}: give the { tokenizer } that the ids are of, to decode them.`)
    // A preset has traced its loader already, and samples its ids in another check.
    const sample = traitsOf(first).traceOf ? undefined : new IdSample({})
    const onSequence = ({ ids, location, start }: Sequence): void =>
      sample!.add([
        {
          ids,
          from: 0,
          to: ids.length,
          opens: true,
          isFull: true,
          locate: (at) => ({ ...location, position: start + at }),
        },
      ])
    const feed = sample
      ? traced(loaders, source, { ...options, tokenizer, onSequence, readsFiles: list.every(isWholeShards) })
      : first

    let trace: Trace | undefined
    try {
      for await (const chunk of feed.read(context)) {
        trace ??= traitsOf(feed).traceOf!(chunk[0]!)
        context.progress.done += chunk.length
      }
      if (!trace) throw nothingToCheck(feed, 'batch', context)
      if (trace.matching.counts.sequences === 0) throw noTokens(feed)
      const summary = await conclude(trace, feed, source, context)
      const { findings = [], notes = [] } = (await sample?.judge(tokenizer, context.signal)) ?? {}
      return { ...summary, findings: [...findings, ...summary.findings], notes: [...summary.notes!, ...notes] }
    } finally {
      trace?.matching.leftovers.close()
    }
  },
}

async function conclude(
  trace: Trace,
  feed: Feed<unknown>,
  source: Feed<unknown>,
  context: RunContext,
): Promise<Summary> {
  const { matching, reading, sourceContext } = trace
  const { index } = matching
  await finishReading(sourceContext)
  context.faults.merge(sourceContext.faults.counts())
  const examined = await examine(trace, source, context)
  const losses = lossesOf(trace, examined)
  const { findings, tables, counts, faultyRows } = await judgeRows(trace, examined, losses, source, context)

  const judgesCoverage = reading !== 'part' && !examined.isRandom
  const notes = [
    ...sourceContext.notes,
    reading === 'part' &&
      `Only a part of the loader was read, so coverage was not judged: no row counts as missing${examined.isSplit ? ', or as cut at the end of a window' : ''}.`,
    reading === 'endless' &&
      'The loader went on after it had given as much as the source holds, and was taken to be endless. Its later epochs are no repeats.',
    examined.isRandom &&
      'The windows do not meet, as when they are drawn at random places. So neither coverage nor repeats were judged.',
    losses.untold > 0 &&
      `${plural(losses.untold, 'row')} split between windows have only text that others have too, so they were not told apart.`,
  ]
  const faulty = Object.entries(counts).flatMap(([name, count]) => (count > 0 ? `${figure(count)} ${name}` : []))
  const foreign = findings.find(({ code }) => code === 'foreign-text')?.count ?? 0
  const whole = judgesCoverage
    ? `${figure(index.rows - faultyRows)} of ${plural(index.rows, 'row')} whole`
    : `${plural(faultyRows, 'row')} with a fault`
  return {
    checked: index.rows,
    read: `${plural(matching.counts.sequences, 'sequence')} from ${feed.description}, against ${plural(index.rows, index.kind)} from ${source.description}`,
    expected: judgesCoverage
      ? 'each row of the source whole, once, and nothing else'
      : 'only rows of the source, whole and once',
    measured: [whole, ...faulty, ...(foreign > 0 ? [`foreign text in ${plural(foreign, 'place')}`] : [])].join(', '),
    metrics: { rows: index.rows, sequences: matching.counts.sequences, faultyRows, foreign, judgesCoverage },
    findings,
    tables,
    notes: notes.filter((note) => note !== false),
  }
}
