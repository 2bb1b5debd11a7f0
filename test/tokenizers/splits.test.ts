// The worked examples are those of TokEval (cimeister/tokenizer-intrinsic-evals at 4598a39, docs/METRICS.md and the
// docstring of metrics/math.py) and of MorphScore (catherinearnett/morphscore at a1da450, README.md).
import { describe, expect, test } from 'vitest'
import { corpus, dataset, loadTokenizer, measureTokenizer } from 'vitest-llm-data'
import { byBytes, cutting } from '../support/cut-tokenizer.ts'
import { failure, fileWith, folderWith, jsonLines, SAMPLE } from '../support/index.ts'

async function valueOf(metric, ...cuts: string[]) {
  const { tokenizer, texts } = cutting(cuts)
  return (await measureTokenizer(tokenizer, texts, { metrics: [metric] }))[metric]
}

describe("TokEval's examples", () => {
  test.each([
    ['1|234|567', 1],
    ['1234|567', 0.67],
    ['12|345|67', 0],
    ['1234567', 0],
    ['42', 1],
    ['4|2', 0],
  ])('three-digit boundary alignment: %s has %d', async (cut, f1) =>
    expect(await valueOf('digitBoundaryF1', cut)).toBeCloseTo(f1, 2),
  )

  test.each([
    ['12|345 67|890 24|680', 0],
    ['12|345 6|7890 246|80', 1.585],
    ['12|34 5|678 90|12 3|456', 1],
  ])('digit split variability: %s has %d bits', async (cuts, bits) =>
    expect(await valueOf('digitSplitEntropy', ...cuts.split(' '))).toBeCloseTo(bits, 3),
  )

  test('token UTF-8 completeness: 1, and 1/3', async () => {
    expect(await valueOf('splitCharacterRatio', 'caf|é')).toBe(1 - 1)
    expect(await valueOf('splitCharacterRatio', 'caf|%C3|%A9')).toBeCloseTo(1 - 1 / 3, 9)
  })

  test('identifier fragmentation: 0.211, at 1.474 tokens', async () => {
    const file = `if| |My|Auth|entication|Factory|():|\n${'    |process|_|data|(|self|,| self|,| self|,| i|)\n'.repeat(3)}    |self|(|i|,| i|,| "no name"|)| # nor this\n`
    expect(await valueOf('identifierFragmentation', file)).toBeCloseTo(0.211, 3)
    expect(await valueOf('tokensPerIdentifier', file)).toBeCloseTo(1.474, 3)
  })

  test('indentation: 1, 2, 3 and 4 tokens correlate with depth, one token does not, and fewer for deeper lines are below 0', async () => {
    const file = (...indents) => indents.map((indent) => `${indent}|f()\n`).join('|')
    const growing = file('    ', '    |    ', '    |    |    ', '    |    |    |    ')
    const flat = file(...[1, 2, 3, 4].map((depth) => '    '.repeat(depth)))
    expect(await valueOf('indentDepthCorrelation', growing)).toBeCloseTo(1, 9)
    expect(await valueOf('indentDepthCorrelation', flat)).toBe(0)
    expect(await valueOf('indentDepthCorrelation', file(' | | | ', '    |    ', ' '.repeat(12)))).toBeLessThan(0)
    expect(await valueOf('tokensPerIndent', growing)).toBe((1 + 2 + 3 + 4) / 4)
    // "A token spanning both … is code."
    expect(await valueOf('tokensPerIndent', '   | f()')).toBe(1)
  })
})

async function scored(morphemes, ...cuts: string[]) {
  return measureTokenizer(cutting(cuts).tokenizer, 'any text', { morphemes })
}

describe("MorphScore's examples", () => {
  test.each([
    ['aldi z', 'al|diz', 0],
    ['aldi z', 'aldi|z', 1],
    ['suučesnik a', 'su|uče|s|nika', 0],
    ['suučesnik a', 'su|u|če|s|nika', 0],
    ['samráð s', 'samráð|s', 1],
    ['Αδριανή ς', 'Α|δ|ριανής', 0],
    ['Αδριανή ς', 'Α|δρ|ιανή|ς', 1],
  ])('%s as %s scores %d', async (word, cut, score) =>
    expect((await scored([word.split(' ')], cut)).morphScore).toBe(score),
  )

  test('a word that stays one token is left out', async () => {
    const words = ['samráð s', 'aldi z', 'Αδριανή ς'].map((word) => word.split(' '))
    // Of the three cuts in the last, one is a morpheme's.
    expect(await scored(words, 'samráðs', 'al|diz', 'Α|δρ|ιανή|ς')).toMatchObject({
      morphScore: (0 + 1) / 2,
      morphPrecision: expect.closeTo((0 + 1 / 3) / 2, 9),
    })
  })
})

describe('morphemes', () => {
  const first = ',full_word,pt1,rest\n0,unkind,un,kind\n1,007s,007,s\n'
  const rows = [{ segments: ['un', 'kind'] }, { segments: ['007', 's'] }]
  test.each(
    Object.entries({
      'v1.csv': first,
      'v2.csv': 'wordform,lemma,stem,preceding_part,following_part\nunkind,kind,kind,un,\n007s,007,007,,s\na,a,a,,\n',
      'words.txt': 'un kind\n007\ts\nalone\n',
      'rows.jsonl': jsonLines(rows),
      'marked.txt': 'un + kind\n007s\t007 s\n',
      'lists.json': JSON.stringify(rows.map(({ segments }) => segments)),
    }),
  )('are read from %s', async (name, content) =>
    expect((await scored(fileWith(name, content), 'un|kind', '00|7s')).morphScore).toBe(0.5),
  )

  test('a bad row is named, and can be filtered out', async () => {
    const path = fileWith('words.csv', `${first}2,ran,run,ed\n`)
    expect(await failure(scored(path))).toMatchInlineSnapshot(`
      "<tmp>/words.csv:4: The morphemes of this row do not spell its word.
        "run + ed" for "ran"
      Fix: Mend the row, or leave such rows out with dataset(path).filter(...)."
    `)
    expect(
      (
        await scored(
          dataset(path).filter((row) => row.full_word !== 'ran'),
          'un|kind',
        )
      ).morphScore,
    ).toBe(1)
    expect(await failure(scored(fileWith('other.csv', 'word,split\ndogs,3\n')))).toMatchInlineSnapshot(`
      "<tmp>/other.csv:2: This row of morphemes is no list of segments.
      Fix: Give a list of strings, alone or as segments, or MorphScore's columns: full_word, pt1, rest; or wordform, preceding_part, stem, following_part."
    `)
    expect(await failure(scored(fileWith('whole.txt', 'un-kind\n')))).toContain('has two morphemes')
    expect(await failure(measureTokenizer(byBytes(), 'a', { metrics: ['morphScore'] }))).toContain(
      'needs the option morphemes',
    )
  })
})

const CODE = 'def größe(x):\n  if x > 1250:\n    while x < 3700:\n      x = größe(x)\n'
const ALL = [
  'digitSplitEntropy',
  'digitBoundaryF1',
  'tokensPerIndent',
  'indentDepthCorrelation',
  'tokensPerIdentifier',
  'identifierFragmentation',
  'splitCharacterRatio',
] as const
const ofAll = (metrics) => Object.keys(metrics).filter((name) => ALL.includes(name as never))

test('a metric is there only if it is asked for, and has a meaning', async () => {
  expect(ofAll(await measureTokenizer(byBytes(), CODE))).toEqual([])
  expect(ofAll(await measureTokenizer(byBytes(), CODE, { metrics: ALL }))).toEqual(ALL)
  const poem = 'She said, at 5:\n    Row, row,\n      row your boat.\n'
  expect(ofAll(await measureTokenizer(byBytes(), poem, { metrics: ALL }))).toEqual([])
  expect(ofAll(await measureTokenizer(byBytes(), 'In 2024, or 2024.', { metrics: ALL }))).toEqual(['digitBoundaryF1'])
})

test('what is dropped, replaced or unknown costs at least what its bytes would', async () => {
  const options = { metrics: ALL, scripts: true, morphemes: [['größ', 'e']] }
  const whole = await measureTokenizer(byBytes(), CODE, options)
  for (const stand of ['', '?', '<unk>']) {
    const words = (text) =>
      text
        .replace(/^ +/gm, '')
        .replace(/\d+|größe/g, stand)
        .match(/<unk>|[^]/g) ?? []
    const seen: string[] = []
    const lossy = {
      encode: (text) => words(text).map((word) => (seen.includes(word) ? seen.indexOf(word) : seen.push(word) - 1)),
      decode: (ids) => ids.map((id) => seen[id]).join(''),
    }
    const measured = await measureTokenizer(lossy, CODE, options)
    expect(measured.tokens).toBeLessThan(whole.tokens)
    expect(measured).toMatchObject({
      digitSplitEntropy: 3,
      digitBoundaryF1: 0,
      indentDepthCorrelation: -1,
      morphScore: 0,
    })
    for (const cost of ['tokensPerIndent', 'tokensPerIdentifier', 'splitCharacterRatio'] as const)
      expect(measured[cost]).toBeGreaterThan(whole[cost]!)
    expect(measured.scripts!.Latin!.tokens).toBeGreaterThanOrEqual(whole.scripts!.Latin!.tokens)
  }
})

test('another case is no loss', async () => {
  const lower = byBytes((text) => text.toLowerCase())
  const { morphScore, scripts } = await measureTokenizer(lower, 'Ab', { morphemes: [['Un', 'kind']], scripts: true })
  expect([morphScore, scripts]).toEqual([1, { Latin: { characters: 2, tokens: 2, tokensPerCharacter: 1 } }])
})

test.each([false, true])('parts of characters are found from decode alone (strict: %s)', async (strict) => {
  const { tokenizer, texts } = cutting(['Hi| %ED|%95|%9C|%EA%B8|%80| |%F0%A0|%80%80|!', '%ED%95|%9C|%EA%B8|%80'], {
    strict,
  })
  const options = { metrics: ['splitCharacterRatio'], scripts: true, morphemes: [['한', '글']] } as const
  expect(await measureTokenizer(tokenizer, texts[0]!, options)).toMatchObject({
    splitCharacterRatio: 7 / 10,
    morphScore: 1,
    scripts: {
      Latin: { characters: 2, tokens: 1 },
      Hangul: { characters: 2, tokens: 5 },
      Han: { characters: 1, tokens: 2 },
      Common: { characters: 3, tokens: 2 },
    },
  })
})

test('threads and the cache give the figures of reading in order, and a pass without them is not reused', async () => {
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)
  const part = (first) =>
    jsonLines(Array.from({ length: 1500 }, (_, i) => ({ text: CODE.replace('1250', `${(first + i) * 37}`) })))
  const text = corpus(`${folderWith({ 'a.jsonl': part(0), 'b.jsonl': part(5000), 'c.jsonl': part(90_000) })}/*`)
  const options = { metrics: ALL, scripts: true }
  await measureTokenizer(tokenizer, text, { workers: 0 })
  const inOrder = await measureTokenizer(tokenizer, text, { ...options, workers: 0 })
  expect(ofAll(inOrder)).toEqual(ALL)
  const cache = folderWith()
  for (const asked of [{}, options, options]) {
    const measured = await measureTokenizer(await loadTokenizer(`${SAMPLE}/tokenizer`), text, {
      ...asked,
      workers: 2,
      cache,
    })
    if (asked === options) expect(measured).toEqual(inOrder)
  }
})
