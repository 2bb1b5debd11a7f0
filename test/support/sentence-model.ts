import { seededRandom } from '../../dist/src/core/random.js'
import { graph, IDS } from './onnx.ts'

const WIDTH = 96
const SPECIAL = ['[PAD]', '[UNK]', '[CLS]', '[SEP]']

/**
 * The files of a sentence model that needs no download. It knows the words of `texts`, and gives each a random vector,
 * which it shares with its synonym. So it finds a text again in any order of its words.
 */
export function wordModel(texts: string[], synonyms: Record<string, string> = {}) {
  const known = [...texts, ...Object.entries(synonyms).flat()].join(' ').toLowerCase()
  const words = [...SPECIAL, ...new Set(known.match(/[a-z\d]+|[!-~]/g))]
  const vocab = Object.fromEntries(words.map((word, id) => [word, id]))
  const random = seededRandom(1)
  // Marks and short words weigh little, as they do in a trained model.
  const table = Float32Array.from({ length: words.length * WIDTH }, (_, i) => {
    const word = words[Math.floor(i / WIDTH)]!
    return (random() - 0.5) * (/^\w{4}/.test(word) ? 1 : 0.2)
  })
  for (const [word, synonym] of Object.entries(synonyms))
    table.copyWithin(vocab[synonym]! * WIDTH, vocab[word]! * WIDTH, (vocab[word]! + 1) * WIDTH)
  return {
    'config.json': JSON.stringify({ model_type: 'bert' }),
    'tokenizer_config.json': JSON.stringify({ pad_token: '[PAD]', unk_token: '[UNK]', model_max_length: 512 }),
    'tokenizer.json': JSON.stringify({
      added_tokens: [],
      normalizer: { type: 'BertNormalizer', lowercase: true },
      pre_tokenizer: { type: 'BertPreTokenizer' },
      post_processor: { type: 'BertProcessing', cls: ['[CLS]', 2], sep: ['[SEP]', 3] },
      decoder: null,
      model: { type: 'WordPiece', unk_token: '[UNK]', continuing_subword_prefix: '##', vocab },
    }),
    'onnx/model.onnx': graph({
      inputs: { input_ids: IDS },
      outputs: { last_hidden_state: 'float32' },
      nodes: [['Gather', ['table', 'input_ids'], 'last_hidden_state']],
      weights: { table: ['float32', [words.length, WIDTH], table] },
    }),
  }
}
