import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { DATA, editedTokenizer, has, jsonLines, readJson, SAMPLE } from '../support/index.ts'
import { bytesOf, megatron } from '../support/shards.ts'
import { cli, errorCodes, installedIn, runGenerated, sampleRows, TOKENIZER } from './support.ts'

const text = sampleRows('en.jsonl')
const chats = sampleRows('chat/conversations.jsonl')
const pairs = sampleRows('preference/pairs.jsonl')
const plainPairs = pairs.map(({ prompt, chosen, rejected }) => ({
  prompt: `${prompt}\n`,
  chosen: chosen.at(-1).content,
  rejected: rejected.at(-1).content,
}))
const asked = sampleRows('qa/questions.jsonl')
const table = readFileSync(`${SAMPLE}/questions.csv`, 'utf8')
const eos = readJson(`${TOKENIZER}/tokenizer.json`).added_tokens.find(({ content }) => content === '<|endoftext|>').id
const template = readFileSync(`${SAMPLE}/chat/template.jinja`, 'utf8')
const MARKERS = ['--add-tokens', '<|turn|>,<|end|>', '--eos', '<|end|>']
const CHAT = [TOKENIZER, 'sound.jinja', ...MARKERS]
const RAW = ['--dtype', 'uint16', '--vocabulary-size', '100', '--eos', '99']
const ODD = `it's "$(odd)" \`\${x}\` \u0040vitest-environment none.jsonl`
const withSameSides = (rows) => jsonLines([...rows, { ...rows[0], rejected: rows[0].chosen }])

const FILES = {
  'text.jsonl': jsonLines(text),
  'repeated.jsonl': jsonLines([...text, text[0]]),
  'broken.jsonl': `${jsonLines(text)}{"text": "cut o\n${jsonLines([{ text: 'The end.' }])}`,
  [ODD]: jsonLines(text.map((row) => ({ "a'\\\n\u2028b": row.text }))),
  'table.csv': table,
  'gap.csv': `${table}Who?,,travel\n`,
  'chat.jsonl': jsonLines(chats),
  'mute.jsonl': jsonLines([...chats, { messages: [chats[1].messages[0], { role: 'assistant', content: '' }] }]),
  'sound.jinja': template,
  'endless.jinja': template.replace('<|end|>', '<|pad|>'),
  'pairs.jsonl': jsonLines(pairs),
  'same.jsonl': withSameSides(pairs),
  'plain.jsonl': jsonLines(plainPairs),
  'plain-same.jsonl': withSameSides(plainPairs),
  'qa.jsonl': jsonLines(asked),
  'lost.jsonl': jsonLines(asked.map((row) => ({ ...row, ctxs: [{ title: 'Nil', text: 'Nil.' }] }))),
  ...megatron('ended', [[9, 8, 7, eos]]),
  ...megatron('unended', [[9, 8, 7]]),
  'raw.bin': bytesOf([5, 6, 99, 7, 99]),
  'wide.bin': bytesOf([5, 600, 99, 7, 99]),
}

/** The arguments, a check that the test must have, and the errors that it must find. */
function cases() {
  const gapped = resolve(editedTokenizer(({ model }) => (model.vocab.a = model.vocab.b)))
  return {
    tokenizer: [[TOKENIZER], 'vocabulary'],
    'tokenizer-faulty': [[gapped], 'vocabulary', 'duplicate-token-id'],
    template: [CHAT, 'template'],
    'template-faulty': [[TOKENIZER, 'endless.jinja', ...MARKERS], 'template', 'wrong-stop-token'],
    corpus: [['text.jsonl', TOKENIZER], 'fertility'],
    'corpus-in-part': [['text.jsonl', TOKENIZER, '--rows', '3'], 'charactersPerToken'],
    'corpus-faulty': [['repeated.jsonl'], 'duplicates', 'duplicate'],
    'corpus-lossy': [['text.jsonl', resolve(SAMPLE, 'uncased')], 'roundTrip', 'round-trip'],
    'odd-names': [[ODD, '--text', "a'\\\n\u2028b"], 'text'],
    dataset: [['table.csv'], 'size'],
    'dataset-faulty': [['gap.csv'], 'text', 'empty-text'],
    chat: [['chat.jsonl', ...CHAT], 'lossMask'],
    'chat-without-template': [['chat.jsonl', TOKENIZER], 'conversations'],
    'chat-faulty': [['mute.jsonl'], 'conversations', 'empty-text'],
    'chat-cut': [['chat.jsonl', ...CHAT, '--max-length', '48'], 'truncation', 'truncated-ending'],
    pairs: [['pairs.jsonl', ...CHAT], 'tokenized'],
    'pairs-faulty': [['same.jsonl'], 'pairs', 'identical-pair'],
    plain: [['plain.jsonl', TOKENIZER], 'tokenized'],
    'plain-faulty': [['plain-same.jsonl', TOKENIZER], 'tokenized', 'identical-pair'],
    qa: [['qa.jsonl', TOKENIZER], 'mask'],
    'qa-faulty': [['lost.jsonl'], 'the passages of lost.jsonl hold the answers', 'answer-recall'],
    shards: [['ended', TOKENIZER], 'the shards of ended are sound'],
    'shards-faulty': [['unended.bin', TOKENIZER], 'the shards of unended.bin are sound', 'document-end-missing'],
    raw: [['raw.bin', ...RAW], 'the shards of raw.bin are sound'],
    'raw-faulty': [['wide.bin', ...RAW], 'the shards of wide.bin are sound', 'id-out-of-range'],
    together: [['text.jsonl', 'qa.jsonl', 'ended.bin', 'ended.idx', 'table.csv', TOKENIZER], 'recall'],
    'real-trees': [[resolve(DATA, 'chat/oasst-derived.csv')], 'conversations'],
    'real-saved': [[resolve(DATA, 'formats/hf-datasets/gsm8k-test')], 'size'],
    'real-squad': [[resolve(DATA, 'qa/xquad.en.json')], 'duplicates', 'duplicate'],
    'real-vocabulary': [[resolve(DATA, 'tokenizers/mistral-v0.1/tokenizer.model')], 'vocabulary'],
  }
}

/** Each kind of data once. Every case with a tokenizer loads it twice, so the others are among the slow tests. */
const QUICK = ['together', 'chat', 'corpus-faulty', 'odd-names', 'dataset-faulty', 'pairs-faulty', 'raw-faulty']

describe('the test that init writes', () => {
  const chosen = Object.entries(cases()).filter(([name]) => has.slow || QUICK.includes(name))
  const all = chosen as [string, [string[], string, ...string[]]][]
  const said = {}
  let folder, ran
  beforeAll(async () => {
    folder = installedIn(FILES)
    for (const [name, [args]] of all) said[name] = await cli(folder, 'init', ...args, '--name', name)
    said['broken'] = await cli(folder, 'init', 'broken.jsonl', '--name', 'broken')
    said['late'] = await cli(folder, 'init', 'repeated.jsonl', '--rows', '3', '--name', 'late')
    said['secret'] = await cli(folder, 'init', 'repeated.jsonl', '--redact', '--name', 'secret')
    ran = (await runGenerated(folder)).files
  })

  test.each(all)('%s', (name, [, check, ...codes]) => {
    expect(said[name].status, said[name].output).toBe(0)
    expect(ran[name].checks).toContain(check)
    expect(ran[name].status, ran[name].failures).toBe(codes.length > 0 ? 'failed' : 'passed')
    expect(errorCodes(ran[name].failures)).toEqual(expect.arrayContaining(codes))
    expect(errorCodes(said[name].output)).toEqual(errorCodes(ran[name].failures))
    expect(readFileSync(`${folder}/${name}.test.ts`, 'utf8')).not.toMatch(/allow|tolerate|warn/)
  })

  test('names a row that cannot be read, as init did', () => {
    for (const output of [said['broken'].output, ran.broken.failures])
      expect(output).toContain(`broken.jsonl:${text.length + 1}`)
  })

  test('reads the rows that init did not', () => {
    expect(said['late'].output).toContain('Read the first 3 documents.')
    expect(said['late'].output).toContain('Found 0 errors and 0 warnings in the part that was read.')
    expect(errorCodes(ran.late.failures)).toEqual(['duplicate'])
    expect(ran.late.checks).not.toContain('size')
  })

  test('redacts by itself where the config was there before', () => {
    expect(ran['corpus-faulty'].failures).toContain('ferry')
    expect(errorCodes(ran.secret.failures)).toEqual(['duplicate'])
    expect(said['secret'].output + ran.secret.failures).not.toContain('ferry')
  })
})
