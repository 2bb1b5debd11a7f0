import { readFileSync } from 'node:fs'
import { DATA } from './paths.ts'

const read = (path, count) =>
  readFileSync(`${DATA}/${path}`, 'utf8')
    .split('\n')
    .slice(0, count)
    .map((line) => JSON.parse(line))

/** What `test/python/trainers.py` is to run, by name. */
export function trainerSetups(count = 12) {
  const chats = read('chat/tulu3-sft-sample.jsonl', count).map(({ messages }) => ({ messages }))
  const lastTurns = chats.map(({ messages }) => ({ prompt: messages.slice(0, -1), completion: messages.slice(-1) }))
  const pairs = read('preference/oasst-pairs.jsonl', count)
  const withEnd = (end, start) =>
    pairs.map(({ prompt, chosen, rejected }) => ({
      prompt: prompt + end,
      chosen: start + chosen,
      rejected: start + rejected,
    }))
  const completions = (rows) => rows.map(({ prompt, chosen }) => ({ prompt, completion: chosen }))
  const chatPairs = read('preference/oasst-pairs-messages.jsonl', count).map(({ chosen, rejected }) => ({
    chosen,
    rejected,
  }))
  const texts = pairs.map(({ chosen }) => ({ text: chosen }))

  // Both pad with EOS. Only the second adds BOS.
  const plain = { tokenizer: `${DATA}/tokenizers/smollm2` }
  const bos = { tokenizer: `${DATA}/tokenizers/mistral-v0.1` }
  const ownPad = { pad: '<|endoftext|>' }
  const chat = { ...plain, template: `${DATA}/templates/trl/qwen2_5_training.jinja` }
  const thinking = { ...plain, template: `${DATA}/templates/trl/qwen3.jinja` }
  const sft = (model, rows, options = {}) => ({
    loader: 'sft',
    ...model,
    rows,
    options: { max_length: null, ...options },
  })
  const dpo = (model, rows, options = {}) => ({ ...sft(model, rows, options), loader: 'dpo' })
  const kto = (model, rows, options = {}) => ({ ...sft(model, rows, options), loader: 'kto' })
  const reward = (model, rows, options = {}) => ({ ...sft(model, rows, options), loader: 'reward' })
  const labelled = read('shapes/kto.jsonl', count).map(({ messages, label }) => ({
    prompt: messages.slice(0, -1),
    completion: messages.slice(-1),
    label,
  }))
  const labelledTexts = withEnd('\n', '').flatMap(({ prompt, chosen, rejected }) => [
    { prompt, completion: chosen, label: true },
    { prompt, completion: rejected, label: false },
  ])
  const holdingPrompt = pairs.map(({ prompt, chosen, rejected }) => ({
    prompt,
    chosen: `${prompt} ${chosen}`,
    rejected: `${prompt} ${rejected}`,
  }))
  const assistant = { assistant_only_loss: true }
  const packed = { packing: true, max_length: 1024 }
  const free = { padding_free: true }
  const flat = { return_flash_attn_kwargs: true, return_seq_idx: true }

  return {
    'SFT, padded': sft(chat, chats),
    'SFT, assistant only': sft(chat, chats, assistant),
    'SFT, assistant only, cut': sft({ ...chat, ...ownPad }, chats, {
      ...assistant,
      max_length: 150,
      pad_to_multiple_of: 64,
    }),
    'SFT, assistant only, Phi-3': sft(
      { ...plain, template: `${DATA}/templates/trl/phi3_training.jinja` },
      chats,
      assistant,
    ),
    'SFT, padding-free': sft(chat, chats, { ...assistant, ...free }),
    'SFT, padding-free, to a multiple': sft(chat, chats, { ...assistant, ...free, pad_to_multiple_of: 64 }),
    'SFT, packed': sft(chat, chats, { ...assistant, ...packed }),
    'SFT, packed, to a multiple': sft({ ...chat, ...ownPad }, chats, { ...packed, pad_to_multiple_of: 64 }),
    'SFT, packed and split': sft(chat, chats, {
      ...assistant,
      ...packed,
      max_length: 256,
      packing_strategy: 'bfd_split',
    }),
    'SFT, wrapped': sft(chat, chats, { ...assistant, ...packed, max_length: 256, packing_strategy: 'wrapped' }),
    'SFT, last turn': sft(chat, lastTurns),
    'SFT, last turn, reasoning': sft(thinking, lastTurns),
    'SFT, completions': sft(bos, completions(withEnd('\n', ''))),
    'SFT, completions, merged': sft(plain, completions(withEnd(' ', ''))),
    'SFT, completions, packed': sft(bos, completions(withEnd('\n', '')), packed),
    'SFT, text, packed': sft(bos, texts, { ...packed, max_length: 256 }),
    'DPO, chat': dpo(chat, chatPairs),
    'DPO, chat, reasoning': dpo(thinking, chatPairs),
    'DPO, chat, cut': dpo({ ...chat, ...ownPad }, chatPairs, { max_length: 120 }),
    'DPO, text': dpo(bos, withEnd('\n', '')),
    'DPO, text, merged': dpo(plain, withEnd(' ', '')),
    'KTO, chat': kto(chat, labelled),
    'KTO, text': kto(bos, labelledTexts),
    'KTO, of pairs': kto(chat, chatPairs),
    'KTO, limited': kto(chat, labelled, { max_length: 300 }),
    'reward, chat': reward(chat, chatPairs),
    'reward, text': reward(bos, withEnd('\n', '')),
    'reward, with margins': reward(
      chat,
      chatPairs.map((pair, i) => ({ ...pair, margin: i % 3 })),
    ),
    'reward, limited': reward(chat, chatPairs, { max_length: 300 }),
    'twice, DPO on text': dpo(bos, holdingPrompt),
    'twice, reward on messages': reward(
      chat,
      chatPairs.map((pair) => ({ ...pair, prompt: pair.chosen.slice(0, 1) })),
    ),
    flattening: { loader: 'flattening', ...bos, rows: texts },
    'flattening, with lengths': { loader: 'flattening', ...plain, rows: texts, options: flat },
    'flattening, from position 2': {
      loader: 'flattening',
      ...plain,
      rows: texts,
      options: { ...flat, position_ids_start: 2 },
    },
    'own pad token': { loader: 'language_modeling', ...plain, ...ownPad, rows: texts },
    'pad is EOS': { loader: 'language_modeling', ...plain, rows: texts },
    'split by worker': { loader: 'stream', ...plain, rows: texts, options: { split: true } },
    'not split by worker': { loader: 'stream', ...plain, rows: texts },
    'shifted by the loader': { loader: 'stream', ...plain, rows: texts, options: { split: true, shift: true } },
  }
}
