import { type } from 'arktype'
import * as v from 'valibot'
import { describe, expect, test } from 'vitest'
import { corpus, dataset, loadTokenizer } from 'vitest-llm-data'
import { z } from 'zod'
import {
  codesOf,
  collect,
  DATA,
  errorCodesOf,
  failure,
  fileWith,
  folderWith,
  has,
  jsonLines,
  lastReport,
  python,
  SAMPLE,
} from '../support/index.ts'

describe('toMatchRowSchema', () => {
  const rows = [{ turns: [{ role: 'user' }] }, { turns: [{ role: 'user' }, { role: 'SECRET' }] }]

  test.for([
    ['Zod', z.object({ turns: z.array(z.object({ role: z.literal('user') })) })],
    ['Valibot', v.object({ turns: v.array(v.object({ role: v.literal('user') })) })],
    ['ArkType', type({ turns: type({ role: "'user'" }).array() })],
    [
      'an async schema',
      z.object({ turns: z.array(z.object({ role: z.string().refine((role) => Promise.resolve(role === 'user')) })) }),
    ],
  ] as const)('with %s, names the row and the path', async ([, schema], { task }) => {
    await expect(rows.slice(0, 1)).toMatchRowSchema(schema as never, { strict: true })
    await expect(rows).not.toMatchRowSchema(schema as never)
    expect(lastReport(task).findings).toMatchObject([
      { code: 'schema', count: 1, cases: [{ location: { row: 1 }, note: 'turns[1].role' }] },
    ])
    await expect(rows).not.toMatchRowSchema(schema as never, { redact: true })
    expect(errorCodesOf(task)).toEqual(['schema'])
    expect(JSON.stringify(lastReport(task))).not.toContain('SECRET')
  })

  test('of several faults in one field, the first is named', async ({ task }) => {
    await expect([{ n: [1, 'a', 'b'] }]).not.toMatchRowSchema(z.object({ n: z.array(z.number()) }))
    expect(errorCodesOf(task)).toEqual(['schema'])
    expect(lastReport(task).findings[0].cases).toMatchObject([{ note: 'n[1]' }])
  })

  test('mixed types warn, but nulls and integers among floats do not', async ({ task }) => {
    await expect([{ n: 9 }, { n: null }, { n: 9.5 }, { n: 2n ** 60n }, {}]).toMatchRowSchema(z.object({}), {
      strict: true,
    })
    await expect([{ m: { n: 9 } }, { m: { n: 8 } }, { m: { n: 'nine' } }]).toMatchRowSchema(z.object({}))
    expect(lastReport(task).findings).toMatchObject([
      {
        code: 'mixed-column-types',
        cases: [{ location: { row: 2 }, note: 'm.n is a string in 1 row, and a number in 2' }],
      },
    ])
  })

  test('dataset({ schema }) yields the output, and stops at a row that fails', async () => {
    const rows = dataset(fileWith('a.csv', 'n,m\n1,a\nx,b\n'), { schema: z.object({ n: z.coerce.number() }) })
    expect(await collect(rows.take(1))).toEqual([{ n: 1 }])
    expect(await failure(collect(rows))).toMatch(/^<tmp>\/a.csv:3: This row does not satisfy the schema\.\n {2}n: /)
  })

  test('redact hides keys, which may be data', async ({ task }) => {
    const keyed = [{ m: { SECRET: 1 } }, { m: { SECRET: '\0' } }]
    await expect(keyed).not.toMatchRowSchema(z.object({ m: z.record(z.string(), z.string()) }), { redact: true })
    expect(errorCodesOf(task)).toEqual(['schema'])
    await expect(keyed).not.toHaveCleanText({ redact: true })
    expect(errorCodesOf(task)).toEqual(['nul-character'])
    expect(JSON.stringify(task.meta)).not.toContain('SECRET')
  })

  test('CSV gets its own advice', async () => {
    const message = await failure(
      expect(dataset(fileWith('a.csv', 'Text,n\na,1\n'))).toMatchRowSchema(
        z.object({ text: z.string(), n: z.number() }),
      ),
    )
    expect(message).toContain('The file spells the column Text.')
    expect(message).toContain('z.coerce.number()')
  })

  test('misuse and no data throw', async () => {
    expect(await failure(expect(rows).not.toMatchRowSchema({} as never))).toContain('schema must be a Standard Schema')
    expect(await failure(expect('a.jsonl' as never).not.toMatchRowSchema(z.object({})))).toContain('expected rows')
    expect(await failure(expect(dataset(fileWith('a.csv', 'a,b\n'))).not.toMatchRowSchema(z.object({})))).toContain(
      'not one row',
    )
  })
})

describe('toHaveDatasetSize', () => {
  const mixture = dataset(
    folderWith({ 'a.jsonl': jsonLines([{ lang: 'en' }, { lang: 'en' }, { lang: 'ko' }]), 'b.jsonl': jsonLines([{}]) }),
  )

  test.for([
    [true, { files: 2, rows: 4 }],
    [true, { rows: [4, Infinity] }],
    [false, { rows: [1, 3] }],
    [false, { files: 3, rows: 4 }],
    [true, { groupBy: 'lang', shares: { en: 0.5, ko: [0.25, 0.3], fr: 0 } }],
    [false, { groupBy: 'lang', shares: { en: 0.51 } }],
    [false, { groupBy: 'lang', shares: { fr: [0.01, 1] } }],
  ] as const)('passes: %s, for %j', async ([passes, size], { task }) => {
    await (passes ? expect(mixture) : expect(mixture).not).toHaveDatasetSize(size)
    expect(errorCodesOf(task)).toEqual(passes ? [] : ['dataset-size'])
  })

  test('redact numbers the groups', async ({ task }) => {
    await expect(mixture).toHaveDatasetSize({ rows: 4, groupBy: 'lang', redact: true })
    expect(lastReport(task).groups.groups[0]).toEqual({ name: 'group 0', figures: { rows: 2, share: 0.5 } })
  })

  test.each([
    [{}, 'give files, rows or shares'],
    [{ shares: { en: 1 } }, 'shares needs groupBy'],
    [{ shares: { en: 50 }, groupBy: 'lang' }, 'shares.en must be'],
    [{ rows: 4, groupBy: 'language' }, 'no column "language"'],
  ])('%j throws', async (size, message) => {
    expect(await failure(expect(mixture).not.toHaveDatasetSize(size as never))).toContain(message)
  })
})

describe('toHaveCleanText', async () => {
  const tokenizer = await loadTokenizer(`${SAMPLE}/tokenizer`)

  test.for([
    ['empty-text', { text: ' \u0085' }, undefined],
    ['empty-text', { id: 'a', Question: null }, undefined],
    ['empty-text', { body: '' }, undefined],
    ['empty-text', { id: 'no text' }, undefined],
    ['empty-text', { text: 'a', messages: [{ role: 'user', content: ' ' }] }, undefined],
    ['empty-text', { id: 'a', text: undefined }, undefined],
    ['empty-text', { text: 'a', messages: [{ role: 'assistant', content: '', tool_calls: [] }] }, undefined],
    ['lone-surrogate', { text: '😀 \ud83d' }, 2],
    ['nul-character', { text: 'a', turns: [{ say: 'a\0' }] }, 1],
    ['replacement-character', { text: 'caf\ufffd' }, 3],
    ['mojibake', { text: 'itâ€™s' }, 2],
    ['control-token-in-content', { text: 'a <|endoftext|>' }, 2],
  ] as const)('%s in %j', async ([code, row, character], { task }) => {
    await expect([{ text: 'sound' }, row]).not.toHaveCleanText({ tokenizer, strict: true })
    expect(lastReport(task).findings).toMatchObject([{ code, count: 1 }])
    expect(lastReport(task).findings[0].cases[0].location).toEqual({ row: 1, character })
  })

  test('quiet on optional columns, look-alikes and sound accents', async () => {
    const texts = [
      '<|endoftext |> </s> <|im_end|>',
      '„Spaß“ und „Fuß“…',
      'café…” IRMÃ» SÃO NÃO',
      'Ça, c’est l’été\u00a0»',
      'ÅSA PÅ Ö',
      'âge à\u00a0la',
      '😀',
    ]
    await expect(texts.map((text) => ({ text, input: '', title: null, messages: [{ content: '' }] }))).toHaveCleanText({
      tokenizer,
      strict: true,
    })
  })

  test.for([{ by: 'Body' }, { required: ['Body'] }])('%j finds every kind of no value', async (options, { task }) => {
    await expect([{ body: 'a' }, { body: null }, { body: undefined }, {}]).not.toHaveCleanText(options)
    expect(codesOf(task)).toEqual({ 'empty-text': 3 })
  })

  test('by and required choose the columns', async ({ task }) => {
    const rows = [{ body: 'a', raw: '\0', output: '' }]
    await expect(rows).toHaveCleanText({ by: 'body' })
    await expect(rows).toHaveCleanText({ by: ['body', 'output'], required: ['body'] })
    await expect([...rows, { raw: 'b' }]).not.toHaveCleanText({ by: 'body', required: ['body'] })
    expect(errorCodesOf(task)).toEqual(['empty-text'])
    expect(await failure(expect(rows).toHaveCleanText({ by: 'bdy' }))).toContain('no column "bdy"')
    expect(await failure(expect([{ n: 1 }]).not.toHaveCleanText())).toContain('hold no text')
  })

  test.skipIf(!has.shared)('real text in 37 languages raises no alarm', async () => {
    const mistral = await loadTokenizer(`${DATA}/tokenizers/mistral-v0.1`)
    await expect(
      corpus([
        `${DATA}/text/parallel/udhr`,
        `${DATA}/text/parallel/xquad/{de,el,es,hi,ro,ru,th,zh}.jsonl`,
        `${DATA}/text/en/moby-dick.jsonl.gz`,
      ]),
    ).toHaveCleanText({ tokenizer: mistral, strict: true })
    await expect(
      dataset([`${DATA}/chat/{drone_training,tulu3-sft-sample,self-instruct-seed}.jsonl`, `${DATA}/mcq/kmmlu/*.csv`]),
    ).toHaveCleanText({ tokenizer: mistral })
  })

  test.skipIf(!has.shared)("the mojibake in XQuAD's Arabic is found", async ({ task }) => {
    await expect(corpus(`${DATA}/text/parallel/xquad/ar.jsonl`)).toHaveCleanText()
    expect(lastReport(task).findings.find(({ code }) => code === 'mojibake').cases[0].evidence.text).toContain(
      Buffer.from('京').toString('latin1'),
    )
  })

  test.skipIf(!has.shared)("WikiText's <unk> only warns", async ({ task }) => {
    await expect(corpus(`${DATA}/text/en/wikitext-2-valid.txt`)).toHaveCleanText({
      tokenizer: await loadTokenizer(`${DATA}/tokenizers/mistral-v0.1`),
    })
    expect(lastReport(task).findings).toMatchObject([{ code: 'control-token-in-content', severity: 'warning' }])
  })

  test.skipIf(!has.shared || !has.python)(
    'the same text, misread by Python as Windows-1252 or Latin-1, is found',
    async ({ task }) => {
      const lines = await collect(
        corpus(`${DATA}/text/parallel/udhr`).filter((line) => line.length > 100 && /\P{ASCII}/u.test(line)),
      )
      const misread = await python(
        'result = [line.encode().decode(name, "replace") for line in data for name in ("cp1252", "latin-1")]',
        lines,
      )
      await expect(misread).not.toHaveCleanText({ strict: true })
      expect(codesOf(task).mojibake / misread.length).toBeGreaterThan(0.99)
    },
  )
})
