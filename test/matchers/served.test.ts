import { readFileSync, writeFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { conversations, corpus, loadTokenizer, pythonTokenizer } from 'vitest-llm-data'
import 'vitest-llm-data/setup'
import { releaseSuite } from '../../dist/src/suites/tokenizer-release.js'
import { ggufWith, keysOf, SERVED, serving } from '../support/gguf.ts'
import {
  codesOf,
  DATA,
  editedTokenizer,
  errorCodesOf,
  failure,
  fileWith,
  folderWith,
  has,
  jsonLines,
  lastReport,
  readJson,
  SAMPLE,
  SERVING_PYTHON,
} from '../support/index.ts'
import { checksOf, runSuite } from '../support/run-suite.ts'

const TURNS = "{% for m in messages %}<|im_start|>{{ m['role'] }}\n{{ m['content'] }}<|im_end|>\n{% endfor %}"
const CHATML = `${TURNS}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}`
const WITH_BOS = `{{ bos_token }}${CHATML}`
const [START, END, BOS] = [1400, 1401, 1402]

/** The sample tokenizer as a chat model's. */
function trained({ template = CHATML, addsBos = false, edit = (_definition) => {} } = {}) {
  return editedTokenizer((definition, config) => {
    for (const [i, content] of ['<|im_start|>', '<|im_end|>', '<bos>'].entries())
      definition.added_tokens.push({ ...definition.added_tokens[0], id: START + i, content })
    Object.assign(config, { eos_token: '<|im_end|>', bos_token: '<bos>', chat_template: template })
    const single = [{ SpecialToken: { id: '<bos>', type_id: 0 } }, { Sequence: { id: 'A', type_id: 0 } }]
    const special_tokens = { '<bos>': { id: '<bos>', ids: [BOS], tokens: ['<bos>'] } }
    if (addsBos) definition.post_processor = { type: 'TemplateProcessing', single, pair: single, special_tokens }
    edit(definition)
  })
}

async function exported(folder, changes = {}, pre = 'gpt-2') {
  return loadTokenizer(ggufWith({ ...keysOf(folder, pre), ...changes }))
}

const served = { served: true }
const evidenceOf = (task, code) => {
  const found = lastReport(task).findings.find((each) => each.code === code)
  return found.cases[0]?.evidence ?? found.evidence
}

describe('a sound export passes without a warning', () => {
  test.for([
    ['with no BOS', {}, {}],
    [
      'whose template writes the BOS that it adds, as Llama 3 does',
      { template: WITH_BOS, addsBos: true },
      { add_bos_token: true },
    ],
    [
      'that adds the BOS in place of its template',
      { template: WITH_BOS, addsBos: true },
      { add_bos_token: true, 'tokenizer.chat_template': CHATML },
    ],
    ['whose template alone writes the BOS', { template: WITH_BOS }, {}],
  ])('%s', async ([, training, changes], { task }) => {
    const folder = trained(training as never)
    await expect(await exported(folder, changes)).toBeCompatibleWith(folder, {
      ...served,
      on: corpus(`${SAMPLE}/ko.jsonl`),
    })
    expect(codesOf(task)).toEqual({})
    expect(lastReport(task).metrics.prompts).toBeGreaterThan(10)
  })

  test('that fills up its embedding', async ({ task }) => {
    const folder = trained()
    const { tokens, token_type } = keysOf(folder, '')
    const filled = { tokens: [...tokens, '[PAD1403]'], token_type: [...token_type, 5] }
    await expect(await exported(folder, filled)).toBeCompatibleWith(folder, served)
    expect(codesOf(task)).toEqual({})
  })
})

describe('a faulty export fails', () => {
  const template = (source) => ({ 'tokenizer.chat_template': source })
  const typed = (id, type) => (keys) => ({ token_type: keys.token_type.with(id, type) })
  test.for([
    ['no pre-tokenizer name', {}, { pre: undefined }, ['encoding-changed']],
    ['a lost merge', {}, ({ merges }) => ({ merges: merges.slice(0, -1) }), ['encoding-changed']],
    [
      'two tokens swapped',
      {},
      ({ tokens }) => ({ tokens: tokens.with(900, tokens[901]).with(901, tokens[900]) }),
      ['encoding-changed', 'token-id-changed'],
    ],
    ['a marker of the normal type', {}, typed(START, 1), ['encoding-changed', 'marker-not-control']],
    ['a marker that is user-defined', {}, typed(START, 4), ['marker-not-control']],
    ['a marker that llama.cpp mends by name', {}, typed(END, 1), ['marker-not-control']],
    ['another EOS, though llama.cpp knows the right one by name', {}, { eos_token_id: 1 }, ['special-token-changed']],
    ['no EOS, for which llama.cpp takes the id 11', {}, { eos_token_id: undefined }, ['special-token-changed']],
    ['an EOT that is the start of a turn', {}, { eot_token_id: START }, ['stop-tokens-changed']],
    [
      'a BOS that is added and written',
      { template: WITH_BOS },
      { add_bos_token: true },
      ['double-bos', 'encoding-changed'],
    ],
    ['a BOS that is written twice', { template: WITH_BOS }, template(`{{ bos_token }}${WITH_BOS}`), ['double-bos']],
    [
      'a BOS after a line feed',
      { template: WITH_BOS, addsBos: true },
      { add_bos_token: true, ...template(`\n${WITH_BOS}`) },
      ['double-bos'],
    ],
    ['a lost BOS', { template: WITH_BOS }, template(CHATML), ['bos-missing']],
    ['a BOS that training had not', {}, { add_bos_token: true }, ['encoding-changed']],
    ['an EOS after the prompt', {}, { add_eos_token: true }, ['encoding-changed']],
    ['an infill separator that is ordinary text', {}, { fim_sep_token_id: 500 }, ['stop-tokens-changed']],
    ['an ordinary token of the unused type', {}, typed(500, 5), ['token-not-printed']],
    ['no generation prompt', {}, template(TURNS), ['chat-template-changed']],
    [
      'a template that refuses a system message',
      {},
      template(`{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}${CHATML}`),
      ['chat-template-changed'],
    ],
    ['no template', {}, template(undefined), ['chat-template-changed']],
  ])('%s', async ([, training, change, codes], { task }) => {
    const folder = trained(training as never)
    const changes = typeof change === 'function' ? change(keysOf(folder, '')) : change
    await expect(await exported(folder, changes)).not.toBeCompatibleWith(folder, served)
    expect(errorCodesOf(task)).toEqual(codes)
  })

  test('a stop token of generation_config.json that the GGUF lacks', async ({ task }) => {
    const from = trained()
    const files = Object.fromEntries(
      ['tokenizer.json', 'tokenizer_config.json'].map((name) => [name, readJson(`${from}/${name}`)]),
    )
    const folder = folderWith({ ...files, 'generation_config.json': { eos_token_id: [END, 0] } })
    await expect(await exported(folder)).not.toBeCompatibleWith(folder, served)
    expect(evidenceOf(task, 'stop-tokens-changed').text).toBe('"<|pad|>"')
    await expect(await exported(folder, { eot_token_id: 0 })).toBeCompatibleWith(folder, served)
    // The same holds for a folder that is served without the file.
    await expect(await loadTokenizer(from)).not.toBeCompatibleWith(folder, served)
    expect(errorCodesOf(task)).toEqual(['stop-tokens-changed'])
  })

  test('on a conversation of the user that no probe is like', async ({ task }) => {
    const folder = trained()
    const gguf = await exported(
      folder,
      template(
        CHATML.replace(
          "m['content']",
          "m['content'] | replace('€', 'EUR') if m['content'] is string else m['content']",
        ),
      ),
    )
    const rows = ['1 $', '2 €'].map((content) => ({
      messages: [
        { role: 'user', content },
        { role: 'assistant', content: 'Yes.' },
      ],
    }))
    await expect(gguf).toBeCompatibleWith(folder, served)
    await expect(gguf).not.toBeCompatibleWith(folder, {
      ...served,
      conversations: conversations(fileWith('chats.jsonl', jsonLines(rows))),
    })
    expect(lastReport(task).findings).toMatchObject([
      { code: 'chat-template-changed', count: 1, cases: [{ location: { line: 2 } }] },
    ])
    expect(await failure(expect(gguf).toBeCompatibleWith(folder, { conversations: rows }))).toMatch(
      /needs served: true/,
    )
  })
})

const adding = (content, special) => (definition) =>
  definition.added_tokens.push({ ...definition.added_tokens[0], id: 1403, content, special })

describe('what only a warning is for', () => {
  const warnings = (task) => lastReport(task).findings.map(({ code, severity }) => `${severity} ${code}`)

  test('a template in other words, or a named one that is gone', async ({ task }) => {
    const folder = trained()
    const source = CHATML.replaceAll('m[', 'turn[').replace(' m ', ' turn ')
    await expect(await exported(folder, { 'tokenizer.chat_template': source })).toBeCompatibleWith(folder, served)
    expect(warnings(task)).toEqual(['warning chat-template-changed'])
    const named = trained({ template: { default: CHATML, rag: TURNS } as never })
    await expect(await exported(folder)).toBeCompatibleWith(named, served)
    expect(warnings(task)).toEqual(['warning chat-template-changed'])
  })

  test('a lost stop that only opens an answer, as in Phi-3', async ({ task }) => {
    const folder = trained()
    writeFileSync(`${folder}/generation_config.json`, JSON.stringify({ eos_token_id: [END, START] }))
    await expect(await exported(folder)).toBeCompatibleWith(folder, served)
    expect(warnings(task)).toEqual(['warning stop-tokens-changed'])
  })

  test.for([
    ['<think>', ['error token-not-printed']],
    ['<|begin_of_thought|>', ['warning token-not-printed']],
    ['<|fim_prefix|>', []],
  ])('%s as a control token, where training has it as text: %o', async ([token, expected], { task }) => {
    const [folder, other] = [false, true].map((special) => trained({ edit: adding(token, special) }))
    await expect(await exported(other))
      .toBeCompatibleWith(folder!, served)
      .catch(() => {})
    expect(warnings(task)).toEqual(expected)
  })
})

test('a stop that llama.cpp knows by name fails only inside an answer', async ({ task }) => {
  const edit = adding('<|end|>', true)
  const unused = trained({ edit })
  await expect(await exported(unused)).toBeCompatibleWith(unused, served)
  const template = CHATML.replace(
    "{{ m['content'] }}",
    "{% if m.thinking %}{{ m.thinking }}<|end|>{% endif %}{{ m['content'] }}",
  )
  const folder = trained({ edit, template })
  await expect(await exported(folder)).not.toBeCompatibleWith(folder, served)
  expect(evidenceOf(task, 'stop-tokens-changed').text).toBe('"<|end|>"')
})

test('a template that prints only the first of two tool calls fails', async ({ task }) => {
  const calls = (list) => CHATML.replace('<|im_end|>', `{% for call in ${list} %}{{ call.id }}{% endfor %}<|im_end|>`)
  const folder = trained({ template: calls('m.tool_calls or []') })
  const gguf = await exported(folder, { 'tokenizer.chat_template': calls('(m.tool_calls or [])[:1]') })
  await expect(gguf).not.toBeCompatibleWith(folder, served)
  expect(lastReport(task).findings[0].cases).toMatchObject([{ note: 'the probe "two tool calls at once"' }])
})

test.skipIf(!has.shared)(
  'a decoder that prints the names of byte tokens fails, in an export and in a release',
  async ({ task }) => {
    const folder = `${DATA}/tokenizers/mistral-v0.1`
    const broken = editedTokenizer(({ decoder }) => decoder.decoders.splice(1, 1), folder)
    await expect(await loadTokenizer(broken)).not.toBeCompatibleWith(folder, served)
    expect(evidenceOf(task, 'encoding-changed').served).toContain('<0x0A>')
    await expect(await loadTokenizer(broken)).not.toBeCompatibleWith(folder)
    expect(errorCodesOf(task)).toEqual(['encoding-changed'])
  },
)

test('what llama.cpp does with any export is a warning, until a corpus is full of it', async ({ task }) => {
  const folder = trained({ edit: (definition) => (definition.normalizer = { type: 'NFC' }) })
  const gguf = await exported(folder)
  await expect(gguf).toBeCompatibleWith(folder, { ...served, on: corpus(`${SAMPLE}/ko.jsonl`) })
  expect(Object.keys(codesOf(task))).toEqual(['runtime-differs'])
  await expect(gguf).not.toBeCompatibleWith(folder, { ...served, on: ['한국어'.normalize('NFD'), 'plain'] })
  expect(errorCodesOf(task)).toEqual(['runtime-differs'])
  const lowercased = trained({ edit: (definition) => (definition.normalizer = { type: 'Lowercase' }) })
  await expect(gguf).not.toBeCompatibleWith(lowercased, served)
  expect(errorCodesOf(task)).toEqual(['encoding-changed'])
})

test('the preset judges every export', async () => {
  const tokenizer = trained()
  const keys = keysOf(tokenizer, 'gpt-2')
  const exports = { first: ggufWith({ ...keys, eos_token_id: 0 }), second: ggufWith(keys), vllm: tokenizer }
  const { state, reports } = (await runSuite(releaseSuite({ tokenizer, served: exports }))).find(
    ({ name }) => name === 'served',
  )!
  expect([state, ...reports.map(({ pass, expected }) => `${pass} ${expected.split(' ')[2]}`)]).toEqual([
    'failed',
    'false first',
    'true second',
    'true vllm',
  ])
  expect(() => releaseSuite({ tokenizer, served: 'model.gguf' as never })).toThrow(/served must give at least one name/)
})

describe.skipIf(!has.serving || !has.shared)('a GGUF that the gguf package wrote', () => {
  const smol = `${DATA}/tokenizers/smollm2`
  const write = (folder, options) =>
    serving('result = served.export(data[0], data[1], **data[2])', [folder, `${folderWith()}/model.gguf`, options])
  async function gate(tokenizer, gguf, on?) {
    const checks = { vocabulary: false, template: false, roundTrip: false } as const
    return (await runSuite(releaseSuite({ tokenizer, served: { gguf }, on, checks })))[0]!.reports[0]!
  }
  const smolWith = (config) =>
    editedTokenizer((_, own) => Object.assign(own, { tokenizer_class: 'PreTrainedTokenizerFast' }, config), smol)
  const shown = ({ findings }, code) => findings.find((each) => each.code === code && each.severity === 'error')

  test('passes when it is sound, as a file and in llama-cpp-python', async () => {
    const [folder, on] = [smolWith({}), corpus(`${DATA}/text/parallel/udhr/*.txt`)]
    const path = await write(folder, { pre: 'smollm' })
    expect((await gate(folder, path, on)).findings).toEqual([])
    const real = await pythonTokenizer(`${SERVED}:llama`, { args: { path }, python: SERVING_PYTHON })
    expect((await gate(folder, real, on)).findings).toEqual([])
  })

  test('fails with a wrong pre-tokenizer name', async () => {
    const folder = smolWith({})
    const path = await write(folder, { pre: 'llama-bpe', add_bos: false })
    const { cases, fix } = shown(await gate(folder, path), 'encoding-changed')
    const text = JSON.parse(cases[0].evidence.text)
    const [ids] = await serving('result = served.llama_ids(*data)', [path, [text]])
    expect(text).toHaveLength(2)
    expect(ids).not.toEqual(await (await loadTokenizer(folder)).encode(text))
    expect(fix).toMatch(/trained pattern: smollm,/)
  })

  test('fails with a turn marker that is not a control token', async () => {
    const folder = smolWith({})
    const report = await gate(folder, await write(folder, { pre: 'smollm', kinds: { '<|im_start|>': 'NORMAL' } }))
    expect(shown(report, 'marker-not-control').cases[0].evidence.text).toBe('"<|im_start|>"')
  })

  test('fails with another EOS', async () => {
    const folder = smolWith({})
    const report = await gate(folder, await write(folder, { pre: 'smollm', eos: 0 }))
    expect(shown(report, 'special-token-changed').cases[0].evidence).toEqual({
      text: '"<|im_end|>"',
      trained: '2 "<|im_end|>"',
      served: '0 "<|endoftext|>"',
    })
  })

  test('fails with a doubled BOS', async () => {
    const folder = smolWith({ bos_token: '<|endoftext|>', chat_template: WITH_BOS })
    const { cases } = shown(await gate(folder, await write(folder, { pre: 'smollm', add_bos: true })), 'double-bos')
    expect(cases[0]).toMatchObject({
      note: 'the shortest conversation',
      evidence: { served: expect.stringMatching(/^0 "<\|endoftext\|>", 0 /) },
    })
  })

  test('from SentencePiece, fails for the space that llama.cpp puts after a marker', async () => {
    const from = `${DATA}/tokenizers/mistral-v0.1`
    const files = (template) => ({
      'tokenizer.json': readFileSync(`${from}/tokenizer.json`),
      'tokenizer.model': readFileSync(`${from}/tokenizer.model`),
      'tokenizer_config.json': { ...readJson(`${from}/tokenizer_config.json`), chat_template: template },
    })
    const base = folderWith(files(undefined))
    expect((await gate(base, await write(base, {}))).findings).toMatchObject([
      { code: 'runtime-differs', severity: 'warning' },
    ])
    const chat = folderWith(files("{{ bos_token }}{% for m in messages %}[INST] {{ m['content'] }}{% endfor %}"))
    expect(shown(await gate(chat, await write(chat, {})), 'encoding-changed').fix).toMatch(/add_space_prefix to false/)
    expect((await gate(chat, await write(chat, { space: false }))).findings).toMatchObject([
      { code: 'runtime-differs', severity: 'warning' },
    ])
    expect(shown(await gate(base, await write(base, { space: false })), 'encoding-changed').fix).toMatch(
      /Correct .*add_space_prefix/,
    )
    const misspelt = await gate(base, await write(base, { kinds: { '<0x0A>': 'NORMAL' } }))
    expect(shown(misspelt, 'token-not-printed').cases).toMatchObject([{ note: 'id 13 is of the type normal' }])
  })

  test("a tekken.json is served as mistral-common runs it, and is not Mistral 7B's", async () => {
    const real = await pythonTokenizer(`${SERVED}:mistral`, { python: SERVING_PYTHON })
    const tekken = await serving('result = str(served.MISTRAL / "tekken_240911.json")')
    const checks = { vocabulary: false, template: false } as const
    expect(await checksOf(releaseSuite({ tokenizer: tekken, served: { real }, checks }))).toEqual(['served passed'])
    await expect(real).not.toBeCompatibleWith(`${DATA}/tokenizers/mistral-v0.1`, served)
  })
})
