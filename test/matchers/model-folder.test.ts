// A model's folder as a whole: its stop tokens, whether its files agree, and what a release may change in them.
import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { chatTemplate, corpus, loadTokenizer, pack, tokenize } from 'vitest-llm-data'
import {
  codesOf,
  DATA,
  errorCodesOf,
  failure,
  folderWith,
  has,
  lastReport,
  python,
  readJson,
  SAMPLE,
} from '../support/index.ts'
import { modelFolder } from '../support/model-folders.ts'

const CHATML =
  '{% for m in messages %}{{ m.role }}: {{ m.content }}<|pad|>\n{% endfor %}{% if add_generation_prompt %}assistant: {% endif %}'
const [CLOSER, EOS] = [0, 1]
const definition = readJson(`${SAMPLE}/tokenizer/tokenizer.json`)
const model = (files = {}, config = {}, file = definition) =>
  folderWith({
    'tokenizer.json': file,
    'tokenizer_config.json': { eos_token: '<|endoftext|>', chat_template: CHATML, ...config },
    ...files,
  })
const stopping = (generation, inModel?) => ({
  ...(generation !== undefined && { 'generation_config.json': { eos_token_id: generation } }),
  ...(inModel !== undefined && { 'config.json': { eos_token_id: inModel } }),
})
const brief = (task) => lastReport(task).findings.map(({ severity, code }) => `${severity} ${code}`)
const whatever = (verdict) => verdict.catch((error) => expect(error.message).toContain('Expected: '))

describe('stop tokens', () => {
  const on = [
    {
      messages: [
        { role: 'user', content: 'Hi' },
        { role: 'assistant', content: 'Hello' },
      ],
    },
  ]
  const [ERROR, WARNING] = [['error wrong-stop-token'], ['warning wrong-stop-token']]

  test.for([
    ['the generation config lists it', stopping([EOS, CLOSER], EOS), '<|endoftext|>', [], []],
    ['only config.json is there', stopping(undefined, [EOS, CLOSER]), '<|endoftext|>', [], []],
    ['only the tokenizer is there', {}, '<|pad|>', [], []],
    ['only the EOS is right', stopping(EOS), '<|pad|>', [], ERROR],
    ['config.json comes before the EOS', stopping(undefined, EOS), '<|pad|>', [], ERROR],
    ['the generation config hides config.json', stopping(EOS, CLOSER), '<|endoftext|>', WARNING, ERROR],
    ['the generation config names none', stopping(null, CLOSER), '<|pad|>', [], ERROR],
    ['nothing lists it', stopping(EOS, EOS), '<|endoftext|>', ERROR, ERROR],
  ] as const)('%s', async ([, files, eos_token, before, released], { task }) => {
    const tokenizer = await loadTokenizer(model(files, { eos_token }))
    await whatever(expect(tokenizer).toHaveSoundChatTemplate({ on }))
    expect(brief(task)).toEqual(before)
    await whatever(expect(tokenizer).toHaveSoundChatTemplate({ on, released: true }))
    expect(brief(task)).toEqual(released)
  })

  test.runIf(has.slow)("a released model's are those of generate()", async ({ task }) => {
    const folders = [stopping([1, 0], 1), stopping(undefined, 0), stopping(1, 0), stopping(null, 0)].map((files) =>
      model(files),
    )
    const stops = await python(
      `import os, torch
from transformers import AutoModelForCausalLM, LlamaConfig, LlamaForCausalLM
result = []
for folder in data:
    stated = json.load(open(folder + '/config.json'))
    config = LlamaConfig(vocab_size=4, hidden_size=8, intermediate_size=8, num_hidden_layers=1, num_attention_heads=1, **stated)
    LlamaForCausalLM(config).save_pretrained(folder + '/built')
    for name in ['config.json', 'model.safetensors']: os.replace(f'{folder}/built/{name}', f'{folder}/{name}')
    made = AutoModelForCausalLM.from_pretrained(folder).generate(torch.tensor([[2]]), max_new_tokens=3, suppress_tokens=[1, 2, 3])
    result.append(made.shape[1] == 2)`,
      folders,
    )
    expect(new Set(stops)).toEqual(new Set([true, false]))
    for (const [i, folder] of folders.entries()) {
      await whatever(expect(await loadTokenizer(folder)).toHaveSoundChatTemplate({ on, released: true }))
      expect(lastReport(task).pass).toBe(stops[i])
    }
  })
})

describe('files that disagree', () => {
  const written = (ids) => ({
    ...definition,
    post_processor: {
      type: 'TemplateProcessing',
      single: [{ Sequence: { id: 'A', type_id: 0 } }, { SpecialToken: { id: 'end', type_id: 0 } }],
      pair: [{ Sequence: { id: 'A', type_id: 0 } }, { Sequence: { id: 'B', type_id: 0 } }],
      special_tokens: { end: { id: 'end', ids, tokens: ['<|endoftext|>'] } },
    },
  })
  const { vocab, merges } = definition.model
  const mergesText = (list) => `#version: 0.2\n${list.map((merge) => [merge].flat().join(' ')).join('\n')}\n`
  const PAD = { pad_token: '<|pad|>' }

  test.for([
    ['ids that agree', () => model({ 'config.json': { bos_token_id: 1, eos_token_id: 1, pad_token_id: 0 } }, PAD), []],
    ['a chat model with two stop tokens', () => model(stopping([0, 1], 0)), []],
    ['-1 for no padding', () => model({ 'config.json': { pad_token_id: -1 } }, PAD), []],
    ['another special token as EOS', () => model(stopping(undefined, 0)), ['error']],
    [
      'an ordinary token as BOS',
      () => model({ 'config.json': { text_config: { bos_token_id: 70 } } }, { bos_token: '<|pad|>' }),
      ['error'],
    ],
    ['an ordinary token for padding', () => model({ 'config.json': { pad_token_id: 70 } }, PAD), ['error']],
    ['another special token for padding', () => model({ 'config.json': { pad_token_id: 1 } }, PAD), ['warning']],
    ['a stop id that no token has', () => model(stopping([1, 5000])), ['error']],
    ['a post-processor with the right id', () => model({}, {}, written([1])), []],
    ['a post-processor with another', () => model({}, {}, written([0])), ['error']],
    ['an added token at its place', () => model({ 'added_tokens.json': { '<tool>': 1400 } }), []],
    [
      'an added token after a gap',
      () => model({}, { added_tokens_decoder: { 1405: { content: '<tool>' } } }),
      ['error'],
    ],
    ['older files that agree', () => model({ 'vocab.json': vocab, 'merges.txt': mergesText(merges) }), []],
    [
      'a vocab.txt with a line twice',
      () =>
        model(
          { 'vocab.txt': '[UNK]\na\na\n' },
          { eos_token: undefined },
          {
            model: {
              type: 'WordPiece',
              vocab: { '[UNK]': 0, a: 2 },
              unk_token: '[UNK]',
              continuing_subword_prefix: '##',
              max_input_chars_per_word: 9,
            },
          },
        ),
      [],
    ],
    ['a vocab.json that lacks a token', () => model({ 'vocab.json': { ...vocab, a: undefined } }), ['error']],
    ['a merges.txt that lacks a merge', () => model({ 'merges.txt': mergesText(merges.slice(0, -1)) }), ['error']],
    [
      'a tokenizer.model that was not fetched',
      () => model({ 'tokenizer.model': 'version https://git-lfs.github.com/spec/v1\n' }),
      ['error'],
    ],
  ] as const)('%s', async ([, make, severities], { task }) => {
    await whatever(expect(await loadTokenizer(make())).toHaveSoundVocabulary())
    expect(brief(task)).toEqual(severities.map((severity) => `${severity} files-disagree`))
  })

  test.runIf(has.shared)('a tokenizer.model is held to tokenizer.json', async ({ task }) => {
    const pieces = { 'tokenizer.model': readFileSync(`${DATA}/tokenizers/mistral-v0.1/tokenizer.model`) }
    const check = async (edit?) =>
      expect(await loadTokenizer(modelFolder('mistral-v0.1', { ...pieces, edit }))).toHaveSoundVocabulary()
    await check((file) => file.added_tokens.push({ ...file.added_tokens[0], id: 32_000, content: '<tool>' }))
    await failure(check(({ model: { vocab: ids } }) => ([ids['▁the'], ids['▁of']] = [ids['▁of'], ids['▁the']])))
    expect(codesOf(task)).toEqual({ 'files-disagree': 2 })
    await failure(check(({ model: { vocab: ids } }) => (ids['똠'] = 32_000)))
    expect(codesOf(task)).toEqual({ 'files-disagree': 1 })
  })

  test
    .runIf(has.hub)
    .for([
      'HuggingFaceTB/SmolLM2-135M-Instruct',
      'openai-community/gpt2',
      'google-bert/bert-base-cased',
      'google-t5/t5-small',
    ])('%s is sound', async (name) => {
    await expect(await loadTokenizer(`hf://${name}`)).toHaveSoundVocabulary()
  })
})

describe('a class that gives other ids', () => {
  const QWEN = { tokenizer_class: 'Qwen2Tokenizer' }

  test('is a warning, with an example, wherever text is tokenized', async ({ task }) => {
    const tokenizer = await loadTokenizer(model({}, QWEN))
    const text = corpus(`${SAMPLE}/en.jsonl`)
    const chats = [
      {
        messages: [
          { role: 'user', content: 'Hi' },
          { role: 'assistant', content: 'Hello' },
        ],
      },
    ]
    for (const check of [
      () => expect(tokenizer).toRoundTrip(text),
      () => expect(pack(text, { tokenizer, sequenceLength: 16 }).take(1)).toHaveShiftConsistency(),
      () => expect(tokenize(chats, { tokenizer, format: chatTemplate({ maxLength: 99 }) })).toSurviveTruncation(),
    ]) {
      await check()
      expect(lastReport(task).findings).toMatchObject([
        { code: 'tokenizer-class-differs', severity: 'warning', cases: [{ note: 'as Qwen2Tokenizer' }] },
      ])
      expect(Object.keys(lastReport(task).findings[0].cases[0].evidence)).toEqual(['text', 'file', 'transformers'])
    }
  })

  test('fails a release that brings it in or takes it out, and not one that keeps it', async ({ task }) => {
    await expect(await loadTokenizer(model({}, QWEN))).toBeCompatibleWith(model({}, QWEN))
    for (const [now, before] of [
      [QWEN, {}],
      [{}, QWEN],
    ]) {
      await expect(await loadTokenizer(model({}, now))).not.toBeCompatibleWith(model({}, before))
      expect(lastReport(task).findings.find(({ code }) => code === 'encoding-changed')).toMatchObject({
        cause: expect.stringContaining('Qwen2Tokenizer'),
      })
    }
  })

  test('a bare file is not held to the class of the previous release', async () => {
    await expect(await loadTokenizer(folderWith({ 'v2.json': definition }) + '/v2.json')).toBeCompatibleWith(
      model({}, QWEN),
    )
  })

  test('one that cannot encode with this vocabulary does not stop a check', async ({ task }) => {
    await expect(await loadTokenizer(model({}, { tokenizer_class: 'BertTokenizer' }))).toRoundTrip(['Hello'])
    expect(lastReport(task).notes).toContainEqual(expect.stringContaining('We cannot reproduce the tokenizer class'))
  })

  test('one that we cannot reproduce is noted, and may not change', async ({ task }) => {
    const own = { tokenizer_class: 'HarbourTokenizer' }
    await expect(await loadTokenizer(model({}, own))).toBeCompatibleWith(model({}, own), { strict: true })
    expect(lastReport(task).notes).toEqual([expect.stringContaining('We cannot reproduce the tokenizer class')])
    await expect(await loadTokenizer(model({}, own))).not.toBeCompatibleWith(model())
    expect(errorCodesOf(task)).toEqual(['encoding-changed'])
  })
})

describe('a release', () => {
  const template = (from, to) => model({}, { chat_template: CHATML.replace(from, to) })
  const merging = (left, right) => ({
    ...definition,
    model: {
      ...definition.model,
      vocab: { ...definition.model.vocab, [left + right]: 1400 },
      merges: [...definition.model.merges, [left, right]],
    },
  })
  const CHANGED = ['error chat-template-changed']

  test.for([
    ['generation tags', () => template('{{ m.content }}', '{% generation %}{{ m.content }}{% endgeneration %}'), []],
    ['another separator', () => template('}}: ', '}} - '), CHANGED],
    ['another generation prompt', () => template('assistant: ', 'assistant:'), CHANGED],
    ['trimmed text', () => template('m.content', 'm.content | trim'), CHANGED],
    [
      'a new refusal',
      () => template('{{ m.role }}', "{{ raise_exception('No') if m.role == 'system' else m.role }}"),
      CHANGED,
    ],
    [
      'a new template for tools',
      () =>
        model({ 'chat_template.jinja': CHATML, 'additional_chat_templates/tool_use.jinja': `{{ tools }}${CHATML}` }),
      CHANGED,
    ],
    ['no template', () => model({}, { chat_template: undefined }), CHANGED],
    [
      'a branch that no probe takes',
      () => template('{{ m.role }}', '{{ m.speaker or m.role }}'),
      ['warning chat-template-changed'],
    ],
    ['the same stop token in a new file', () => model(stopping([1])), []],
    ['another stop token', () => model(stopping(0)), ['error stop-tokens-changed']],
    ['one stop token more', () => model(stopping(undefined, [0, 1])), ['error stop-tokens-changed']],
    ['a new merge', () => model({}, {}, merging('q', 'z')), ['error encoding-changed', 'warning tokens-appended']],
    ['a new special token', () => model({}, { pad_token: '<|new|>' }), ['warning tokens-appended']],
  ] as const)('with %s', async ([, make, findings], { task }) => {
    await whatever(expect(await loadTokenizer(make())).toBeCompatibleWith(model()))
    expect(brief(task)).toEqual(findings)
    expect(lastReport(task).notes.join()).not.toContain('no text that was tried shows it')
  })

  test('a template that is gone is not counted as a conversation', async ({ task }) => {
    await expect(await loadTokenizer(model({}, { chat_template: undefined }))).not.toBeCompatibleWith(model())
    expect(lastReport(task).findings).toMatchObject([
      { code: 'chat-template-changed', summary: '1 chat template gone' },
    ])
  })

  test('a file that is named alone says nothing of stop tokens', async ({ task }) => {
    await expect(await loadTokenizer(`${model()}/tokenizer.json`)).toBeCompatibleWith(model(stopping([0, 1])), {
      strict: true,
    })
    expect(lastReport(task).notes).toEqual([expect.stringContaining('stop tokens were not compared')])
  })
})
