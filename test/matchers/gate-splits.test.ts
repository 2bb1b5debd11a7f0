import { describe, expect, test } from 'vitest'
import { compareTokenizers, corpus, loadTokenizer } from 'vitest-llm-data'
import { formatResult } from '../../dist/src/report/text.js'
import { runChecks } from '../../dist/src/suites/start.js'
import { releaseSuite } from '../../dist/src/suites/tokenizer-release.js'
import { seededRandom } from '../../src/core/random.ts'
import { byBytes, cutting } from '../support/cut-tokenizer.ts'
import { codesOf, errorCodesOf, failure, fileWith, folderWith, lastReport, SAMPLE } from '../support/index.ts'

const lossy = { lossless: false, repeats: 1 }

describe('ranking by a metric of splitting', () => {
  const numbers = Array.from({ length: 20 }, (_, i) => `${1000 + 417 * i}`)
  const thousands = cutting(numbers.map((number) => number.replace(/^./, '$&|'))).tokenizer
  const ragged = cutting(numbers.map((number, i) => number.replace(i % 2 ? /^./ : /^../, '$&|'))).tokenizer
  const on = { numbers, prose: ['No digits here.'] }

  test('passes the better, fails the worse, and leaves out a corpus that cannot tell', async ({ task }) => {
    const by = ['digitSplitEntropy', 'digitBoundaryF1'] as const
    await expect(thousands).toRankFirst({ against: { ragged }, on, by })
    expect(codesOf(task)).toEqual({})
    expect(lastReport(task).measured).toBe('first in 2 of 2 rankings, against 1 baseline')
    expect(lastReport(task).notes).toContain(
      'digitBoundaryF1 is left out on prose: it needs a number of several digits.',
    )
    expect(await failure(expect(ragged).toRankFirst({ against: { thousands }, on, by }))).toContain(
      'On numbers it is #2 by digitBoundaryF1: 0.5, against 1 for thousands.',
    )
    const { corpora, systems } = await compareTokenizers(ragged, { against: { thousands }, on, by })
    expect(corpora.map(({ leftOut }) => leftOut)).toEqual([[], by])
    expect(systems[0]!.results).toMatchObject({ numbers: { metrics: { digitSplitEntropy: 1 } } })
    expect(systems[0]!.results.prose!.ranks).toEqual({})
  })

  test('a metric that no corpus can judge throws, also under .not', async () => {
    const rank = (metric) =>
      failure(expect(ragged).not.toRankFirst({ against: { thousands }, on, by: ['fertility', metric] }))
    expect(await rank('tokensPerIndent')).toContain('nothing to rank by tokensPerIndent: no corpus has indented code')
    expect(await rank('splitCharacterRatio')).toContain('no corpus has a character outside ASCII')
    expect(await rank('morphScore')).toContain('morphScore needs a corpus with morphemes')
  })

  test('confidence tests the sums, on the documents that have a say, and refuses the others', async ({ task }) => {
    const options = { against: { ragged }, by: ['digitBoundaryF1'], confidence: 0.95 } as const
    await expect(thousands).toRankFirst({ ...options, on: { mixed: [...numbers, ...Array(500).fill('none')] } })
    await expect(thousands).not.toRankFirst({ ...options, on: { few: numbers.slice(0, 4) } })
    expect(errorCodesOf(task)).toEqual(['lead-not-significant'])
    for (const metric of ['digitSplitEntropy', 'indentDepthCorrelation'] as const)
      expect(await failure(compareTokenizers(thousands, { ...options, on, by: [metric] }))).toContain(
        'confidence cannot test it',
      )
  })

  test('morphemes belong to a corpus, also in a release, and their words are resampled', async ({ task }) => {
    const morphemes = fileWith('words.txt', numbers.map((number) => number.replace(/^./, '$& ')).join('\n'))
    const options = {
      on: { ...on, prose: { text: on.prose, morphemes } },
      by: ['morphScore'],
      confidence: 0.95,
    } as const
    await expect(thousands).toRankFirst({ against: { ragged }, ...options })
    await expect(ragged).not.toRankFirst({ against: { thousands }, ...options })
    expect(errorCodesOf(task)).toEqual(['not-first'])
    const checks = { vocabulary: false, ranking: { by: options.by } } as const
    const { ranking } = await release({
      tokenizer: thousands,
      previous: thousands,
      against: { ragged },
      on: options.on,
      checks,
    })
    expect(ranking[0].metrics.systems.map(({ results }) => results.prose.metrics.morphScore)).toEqual([1, 0.5])
  })

  test('a tokenizer that drops indentation does not win by it', async ({ task }) => {
    const dropping = byBytes((text) => text.replace(/^\s+/gm, ''))
    const options = { on: { code: ['if a:\n\tb()\n'] }, by: ['tokensPerIndent'], ...lossy } as const
    await expect(dropping).not.toRankFirst({ against: { bytes: byBytes() }, ...options })
    expect(errorCodesOf(task)).toEqual(['not-first'])
  })
})

describe('a margin', () => {
  /** Document i has 100 words, and costs `costOf(i)` tokens. */
  const costing = (costOf) => ({ encode: (text) => new Uint8Array(costOf(Number.parseInt(text))), decode: () => '' })
  const documents = (count) => Array.from({ length: count }, (_, i) => `${i}${' w'.repeat(99)}`)
  const gate = (own, theirs, { count = 30, ...options }) =>
    compareTokenizers(costing(own), {
      against: { worst: costing(() => 900), best: costing(theirs) },
      on: { text: documents(count) },
      by: ['fertility'],
      margin: 0.05,
      ...lossy,
      ...options,
    })

  test.each([
    ['fertility', 105, 100, true],
    ['fertility', 106, 100, false],
    ['bytesPerToken', 100, 95, true],
    ['bytesPerToken', 100, 94, false],
  ])('by %s, %i tokens against %i: %s', async (metric, own, theirs, pass) =>
    expect(
      (
        await gate(
          () => own,
          () => theirs,
          { by: [metric] },
        )
      ).pass,
    ).toBe(pass),
  )

  test('is stated in the message and the report', async ({ task }) => {
    const options = {
      against: { best: costing(() => 100) },
      on: { text: documents(2) },
      by: ['fertility'],
      margin: 0.05,
      ...lossy,
    } as const
    await expect(costing(() => 104)).toRankFirst(options)
    expect(lastReport(task).measured).toBe('within 5% of the best in 1 of 1 ranking, against 1 baseline')
    const message = await failure(expect(costing(() => 108)).toRankFirst(options))
    expect(message).toContain('custom is within 5% of the best by fertility on every corpus')
    expect(message).toContain('1.08, against 1 for best, which is 8% behind')
    expect(
      (
        await compareTokenizers(
          costing(() => 104),
          options,
        )
      ).gate,
    ).toMatchObject({
      margin: 0.05,
      definition: expect.stringContaining('is within 5% of the best by fertility'),
    })
    expect(await failure(compareTokenizers(byBytes(), { ...options, margin: 5 }))).toContain('such as 0.05')
  })

  test('is drawn on the page', async () => {
    const checks = { vocabulary: false, ranking: { by: ['fertility'], margin: 0.05, ...lossy } }
    const { ranking } = await release({
      tokenizer: costing(() => 104),
      against: { best: costing(() => 100) },
      on: documents(2),
      checks,
    })
    expect(ranking![0].views[0].line).toEqual({ label: 'within 5% of the best', value: expect.closeTo(1.05, 6) })
  })

  test('is of the size of a best below 0, and is none around 0', async () => {
    // 100 bytes come back as so many others: a fidelity of 1 - edits / 100.
    const giving = (edits) => ({ encode: () => [0], decode: () => 'b'.repeat(edits) })
    const passes = async (own, theirs) =>
      (
        await compareTokenizers(giving(own), {
          against: { best: giving(theirs) },
          on: { text: 'a'.repeat(100) },
          by: ['byteFidelity'],
          margin: 0.05,
          ...lossy,
        })
      ).pass
    expect([await passes(205, 200), await passes(206, 200), await passes(100, 100), await passes(101, 100)]).toEqual([
      true,
      false,
      true,
      false,
    ])
  })

  test('with confidence is a test of non-inferiority', async () => {
    const codes = async (own, options = {}) =>
      (await gate(own, () => 100, { confidence: 0.95, ...options })).findings
        .filter(({ severity }) => severity === 'error')
        .map(({ code }) => code)
    expect(await codes(() => 100)).toEqual([])
    expect(await codes((i) => 101 + (i % 3))).toEqual([])
    expect(await codes((i) => (i % 2 ? 64 : 144))).toEqual(['lead-not-significant'])
    expect(await codes(() => 102, { count: 3 })).toEqual(['lead-not-significant'])
    expect(await codes(() => 110)).toEqual(['not-first'])
  })

  test('with confidence passes at most 5% of candidates that are just at its edge', async () => {
    let passed = 0
    for (let seed = 0; seed < 200; seed++) {
      const random = seededRandom(seed)
      const costs = (mean) => Array.from({ length: 60 }, () => mean - 20 + Math.floor(random() * 41))
      const [own, theirs] = [costs(210), costs(200)]
      if (
        (
          await gate(
            (i) => own[i],
            (i) => theirs[i],
            { count: 60, confidence: 0.95, seed },
          )
        ).pass
      )
        passed++
    }
    expect(passed).toBeLessThanOrEqual(10)
  })
})

/** The reports of each check, with their views. */
async function release(options) {
  const reports = Object.create(null)
  for (const [{ title }, { outcomes }] of await runChecks(releaseSuite(options), { views: [] }))
    reports[title.split(':')[0]!] = (await Promise.all(await outcomes.catch(() => []))).map(({ report }) => report)
  return reports
}

describe('the cost of each script in a release', async () => {
  const on = { english: ['To be', 'or not!'], mixed: ['한글 漢字 ab'] }
  const base = { tokenizer: byBytes(), on, checks: { vocabulary: false } }
  const ofScripts = (reports, part) =>
    reports.flatMap((report) => report[part]).filter(({ title }) => title.startsWith('The cost of'))

  test('is shown once without rivals, in print and on the page', async () => {
    const { roundTrip } = await release(base)
    // A byte is a token, and UTF-8 has three for a syllable or an ideograph.
    expect(ofScripts(roundTrip, 'tables').map(({ rows }) => rows)).toEqual([
      [
        ['Latin', '11', '1.000'],
        ['Common (spaces, digits, signs)', '5', '1.000'],
        ['Han', '2', '3.000'],
        ['Hangul', '2', '3.000'],
      ],
    ])
    expect(roundTrip!.map(formatResult).join()).toMatch(/Hangul +2 +3\.000/)
    expect(ofScripts(roundTrip, 'views')[0].bars).toContainEqual({ label: 'Han', value: 3 })
  })

  test('has a column for each rival', async () => {
    const rival = cutting(['한글| |漢|字| ab']).tokenizer
    const { roundTrip, ranking } = await release({ ...base, against: { rival } })
    expect(ofScripts(roundTrip, 'tables')).toEqual([])
    expect(ofScripts(ranking, 'tables')[0].rows).toContainEqual(['Hangul', '2', '3.000', '0.500'])
    expect(ofScripts(ranking, 'views').map(({ title }) => title)).toContain('The cost of Hangul')
  })

  test('is left out for one corpus, or when turned off', async () => {
    for (const options of [{ on: on.mixed }, { scripts: false }])
      expect(ofScripts((await release({ ...base, ...options })).roundTrip, 'tables')).toEqual([])
  })

  test('costs no further reading, and what the reading finds is counted once', async () => {
    const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
    async function run(scripts) {
      let reads = 0
      const counted = corpus(() => (reads++, ['To be', '한글']))
      const odd = corpus(`${folderWith({ 'a.txt': 'a b', 'b.txt': '' })}/*.txt`)
      const { roundTrip } = await release({
        tokenizer,
        against: { v1: `${SAMPLE}/previous` },
        on: { counted, odd },
        scripts,
      })
      return { reads, findings: roundTrip!.flatMap(({ findings }) => findings.map(({ code, count }) => [code, count])) }
    }
    const without = await run(false)
    expect(without.findings).toEqual([['empty-file', 1]])
    expect(await run(true)).toEqual(without)
  })
})
