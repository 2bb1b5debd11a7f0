// The metrics of splitting on real text and tokenizers, against test/python/split_metrics.py.
import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { corpus, loadTokenizer, measureTokenizer } from 'vitest-llm-data'
import { collect, DATA, has, python } from '../support/index.ts'

const LOSSLESS = ['gpt2', 'gpt-neox', 'smollm2', 'polyglot-ko', 'mistral-v0.1']
const LOSSY = ['bert-base-cased', 'xlnet']
const SCRIPTS = ['Latin', 'Hangul', 'Han', 'Cyrillic', 'Arabic', 'Devanagari', 'Thai']
const OF_PROSE = ['digitSplitEntropy', 'digitBoundaryF1', 'splitCharacterRatio'] as const
const OF_CODE = ['tokensPerIndent', 'indentDepthCorrelation', 'tokensPerIdentifier', 'identifierFragmentation'] as const

// Model-labelled.
const WORDS = `un-kind-ness re-load-ed token-iz-er-s dog-s walk-ed Mis-read-ing over-cook-ed hope-less-ly anti-war
  ev-ler-imiz-den kitap-lar-ı Haus-tür Arbeit-s-zimmer 학교-에서 먹-었-다 사람-들-이 книг-ами пере-ход 食べ-まし-た`
  .split(/\s+/)
  .map((word) => word.split('-'))

const closeTo = (figures, digits) =>
  Object.fromEntries(Object.entries<number>(figures).map(([name, value]) => [name, expect.closeTo(value, digits)]))

async function realText() {
  const first = (path, count) => collect(corpus(`${DATA}/text/${path}`).take(count))
  const prose = [...(await first('en/c4-sample.jsonl.gz', 60)), ...(await first('ko/news.jsonl.gz', 60))]
  for (const language of ['ru', 'zh', 'ar', 'hi', 'th', 'vi'])
    prose.push(...(await first(`parallel/udhr/${language}.txt`, 30)))
  const paths = await python(`import bisect, colorsys, fnmatch, heapq, json.decoder, shlex, textwrap
result = [each.__file__ for each in (bisect, colorsys, fnmatch, heapq, json.decoder, shlex, textwrap)]`)
  return { prose, code: paths.map((path) => readFileSync(path, 'utf8')) as string[] }
}

describe.runIf(has.shared && has.python)('on real text', async () => {
  if (!has.shared || !has.python) return
  const { prose, code } = await realText()
  const expected = await python(
    `sys.path.insert(0, 'test/python')
from split_metrics import measure
result = {name: measure(f"{data['folder']}/{name}/tokenizer.json", data) for name in data['names']}`,
    { folder: `${DATA}/tokenizers`, names: [...LOSSLESS, ...LOSSY], prose, code, words: WORDS, scripts: SCRIPTS },
    { PYTHONDONTWRITEBYTECODE: '1' },
  )
  const measure = async (tokenizer) => ({
    prose: await measureTokenizer(tokenizer, prose, { metrics: OF_PROSE, morphemes: WORDS, scripts: true }),
    code: await measureTokenizer(tokenizer, code, { metrics: OF_CODE }),
  })

  function expectSame(measured, name, digitsOfRatio = 6) {
    const { prose: figures, characters, scripts, indents, identifiers } = expected[name]
    expect(measured.prose).toMatchObject({ ...closeTo(figures, 6), ...closeTo(characters, digitsOfRatio), scripts })
    // A name that is a keyword in another language, such as `new`, is no identifier to us.
    expect(measured.code).toMatchObject({ ...closeTo(indents, 6), ...closeTo(identifiers, 2) })
  }

  test.each(LOSSLESS)('%s has the figures of its offsets', async (name) =>
    expectSame(await measure(await loadTokenizer(`${DATA}/tokenizers/${name}`)), name),
  )

  // Without offsets, the end of an unknown word is now and then taken for the start of the next token.
  test.each(LOSSY)('%s, which loses text, has nearly those', async (name) => {
    const measured = await measure(await loadTokenizer(`${DATA}/tokenizers/${name}`))
    const { prose: figures, scripts, indents, identifiers } = expected[name]
    expect(measured.prose).toMatchObject(closeTo(figures, 2))
    expect(measured.code).toMatchObject({ ...closeTo(indents, 6), ...closeTo(identifiers, 2) })
    for (const script of SCRIPTS)
      expect(measured.prose.scripts![script]!.tokens / scripts[script].tokens).toBeCloseTo(1, 2)
  })

  test.each(['gpt2', 'mistral-v0.1'])('%s has them as an object that tells its tokens', async (name) =>
    expectSame(await measure({ ...(await loadTokenizer(`${DATA}/tokenizers/${name}`)) }), name),
  )

  // The token for U+FFFD, which this text has, then looks like part of a character.
  test.each(['gpt2', 'mistral-v0.1'])('%s has them with only encode and decode', async (name) => {
    const tokenizer = await loadTokenizer(`${DATA}/tokenizers/${name}`)
    const bare = { encode: (text) => tokenizer.encode(text), decode: (ids) => tokenizer.decode(ids) }
    expectSame(await measure(bare), name, 3)
  })
})

test.runIf(has.shared)('no real prose is taken for code', async () => {
  const tokenizer = await loadTokenizer(`${DATA}/tokenizers/gpt2`)
  for (const text of [
    corpus(`${DATA}/text/en/*.jsonl.gz`),
    corpus(`${DATA}/text/ko/*`),
    corpus(`${DATA}/text/en/*.txt`, { splitBy: 'paragraph' }),
  ])
    expect(Object.keys(await measureTokenizer(tokenizer, text, { metrics: OF_CODE }))).toEqual(
      expect.not.arrayContaining(['tokensPerIndent']),
    )
})
