// The usual names of columns. Each stands here once, and every list of them is made from this table.

/** What a column is to its example. A `task` is the prompt where it is alone, and else an instruction or its input. */
export type Part =
  | 'text'
  | 'messages'
  | 'system'
  | 'setting'
  | 'prompt'
  | 'task'
  | 'context'
  | 'answer'
  | 'chosen'
  | 'rejected'
  | 'score'
  | 'explanation'
  | 'id'
  | 'parent'
  | 'label'
  | 'metadata'
  | 'other'

/** The fields that readers fill, each from the column of the lowest rank. One without a rank is not read so. */
interface Ranks {
  /** By `init`: the text of a corpus, and the passage that makes a question one of a QA set. */
  asDocument?: number
  asPassage?: number
  /** By `conversations`: a row that is one turn, or a round, whose input follows an instruction. */
  asTurn?: number
  asPrompt?: number
  asInput?: number
  asAnswer?: number
  /** By `preferencePairs`. */
  asPairPrompt?: number
  /** By `predictions`. */
  asModelInput?: number
  asPrediction?: number
  asTarget?: number
}

export interface Column extends Ranks {
  names: string[]
  part: Part
  /**
   * It must not be empty. Sound datasets leave the others so, such as `input`, `system`, `context` and `solution`.
   * `without a whole`: unless the row has a text or messages, beside which it may be a remark or a part of an address.
   */
  required?: 'always' | 'without a whole'
  /** It is the example even where it holds only an address or a date, as a required column is. */
  isContent?: true
  /** What a prompt is applied to, so rows that differ in it do not ask the same. */
  isMaterial?: true
  /** Comparisons let more pass in some parts. This name does not earn that. */
  comparedAsOther?: true
}

const COLUMNS: Column[] = [
  { names: ['text'], part: 'text', required: 'always', isMaterial: true, asDocument: 1, asTurn: 1 },
  { names: ['content'], part: 'text', required: 'always', asDocument: 2, asTurn: 2 },
  { names: ['raw_content'], part: 'text', required: 'always', asDocument: 3 },
  { names: ['value'], part: 'text', isContent: true },
  { names: ['messages'], part: 'messages', asPairPrompt: 6, asModelInput: 2 },
  { names: ['conversations'], part: 'messages', asPairPrompt: 5, asModelInput: 3 },
  { names: ['conversation'], part: 'messages', asModelInput: 4 },
  { names: ['system', 'system_prompt'], part: 'system' },
  { names: ['systemprompt', 'system_message', 'systemmessage', 'developer', 'tools', 'functions'], part: 'setting' },

  { names: ['question'], part: 'prompt', required: 'always', asPrompt: 3, asPairPrompt: 2, asModelInput: 6 },
  { names: ['prompt'], part: 'prompt', required: 'always', asPrompt: 2, asPairPrompt: 1, asModelInput: 5 },
  { names: ['query'], part: 'prompt', required: 'without a whole', asPrompt: 4, asModelInput: 9 },
  { names: ['problem'], part: 'prompt', required: 'without a whole' },
  { names: ['instruction'], part: 'task', required: 'always', asPrompt: 1, asPairPrompt: 3, asModelInput: 7 },
  { names: ['input'], part: 'task', isMaterial: true, asPrompt: 5, asInput: 1, asPairPrompt: 4, asModelInput: 1 },
  { names: ['inputs'], part: 'task', isMaterial: true },
  { names: ['input_text'], part: 'task', comparedAsOther: true, asModelInput: 8 },
  { names: ['texts', 'sentence', 'sentences', 'code', 'codes'], part: 'other', isMaterial: true },
  { names: ['sources', 'image', 'images'], part: 'other', isMaterial: true },

  { names: ['context'], part: 'context', asInput: 2, asPassage: 1 },
  { names: ['document'], part: 'context', asDocument: 4 },
  { names: ['contexts', 'documents', 'passage', 'passages', 'article', 'articles'], part: 'context' },
  { names: ['ctxs', 'sub-paragraphs', 'sub_paragraph'], part: 'context', comparedAsOther: true, asPassage: 2 },
  { names: ['bert_pretrain_corpus_neighbours'], part: 'context', comparedAsOther: true, asPassage: 3 },

  { names: ['answer'], part: 'answer', required: 'always', asAnswer: 4, asTarget: 5 },
  { names: ['completion'], part: 'answer', required: 'always', asAnswer: 2, asPrediction: 4 },
  { names: ['output'], part: 'answer', required: 'always', asAnswer: 1, asPrediction: 5, asTarget: 6 },
  { names: ['response'], part: 'answer', required: 'always', asAnswer: 3, asPrediction: 3 },
  { names: ['solution', 'a', 'b', 'c', 'd', 'e'], part: 'answer', isContent: true },
  { names: ['answers', 'completions', 'outputs', 'responses', 'solutions', 'targets', 'labels'], part: 'answer' },
  { names: ['choice', 'choices', 'option', 'options', 'ending', 'endings'], part: 'answer' },
  { names: ['assistant', 'gpt', 'model', 'bot'], part: 'answer' },
  { names: ['target'], part: 'answer', asTarget: 1 },
  { names: ['target_text', 'reference', 'expected'], part: 'answer', comparedAsOther: true, asTarget: 2 },
  { names: ['expected_output', 'ground_truth', 'gold'], part: 'answer', comparedAsOther: true, asTarget: 3 },
  { names: ['label'], part: 'answer', asTarget: 4 },
  { names: ['prediction', 'predicted_text', 'pred'], part: 'answer', comparedAsOther: true, asPrediction: 1 },
  { names: ['generated_text', 'generation', 'model_output'], part: 'answer', comparedAsOther: true, asPrediction: 2 },

  { names: ['chosen'], part: 'chosen', required: 'always' },
  { names: ['preferred_output', 'preferred_completion'], part: 'chosen', required: 'always', comparedAsOther: true },
  { names: ['chosen_response', 'response_j'], part: 'chosen', required: 'always', comparedAsOther: true },
  { names: ['chosen_messages'], part: 'chosen', comparedAsOther: true },
  { names: ['rejected'], part: 'rejected', required: 'always' },
  { names: ['non_preferred_output'], part: 'rejected', required: 'always', comparedAsOther: true },
  { names: ['non_preferred_completion'], part: 'rejected', required: 'always', comparedAsOther: true },
  { names: ['rejected_response', 'response_k'], part: 'rejected', required: 'always', comparedAsOther: true },
  { names: ['rejected_messages'], part: 'rejected', comparedAsOther: true },

  { names: ['score', 'metric', 'metrics', 'reward', 'rating', 'correct', 'is_correct', 'exact_match'], part: 'score' },
  { names: ['explanation', 'explanations', 'reason', 'rationale', 'feedback', 'critique'], part: 'explanation' },
  { names: ['message_id', 'user_message_id', 'id'], part: 'id' },
  { names: ['parent_id', 'parent_message_id', 'parentId'], part: 'parent' },
  { names: ['role', 'from', 'type', 'url', 'license', 'lang', 'language', 'date', 'timestamp'], part: 'label' },
  { names: ['category', 'subject', 'topic', 'domain', 'dataset', 'split'], part: 'label' },
  { names: ['source'], part: 'label', isMaterial: true },
  { names: ['meta', 'metadata'], part: 'metadata' },
  { names: ['info', 'extra_info', 'attributes'], part: 'metadata', comparedAsOther: true },
]

/** In the table's order. */
export function namesWhere(holds: (column: Column) => unknown): string[] {
  return COLUMNS.filter(holds).flatMap(({ names }) => names)
}

export function namesOfPart(...parts: Part[]): string[] {
  return namesWhere(({ part }) => parts.includes(part))
}

/** Best first. */
export function namesRead(field: keyof Ranks): string[] {
  return COLUMNS.filter((column) => column[field])
    .sort((a, b) => a[field]! - b[field]!)
    .flatMap(({ names }) => names)
}

/** Of prompts for reinforcement learning, best first: verl's, SkyRL's, TRL's, OpenRLHF's and those of the usual sets. */
export const PROMPT_SET_NAMES = {
  prompts: ['prompt', ...namesOfPart('messages'), 'question', 'problem', 'query', 'instruction', 'input'],
  groundTruths: [
    'reward_model.ground_truth',
    'reward_spec.ground_truth',
    'ground_truth',
    'gt_answer',
    'final_answer',
    'expected_answer',
    'correct_answer',
    'gold_answer',
    'golden_answers',
    'answer',
    'solution',
    'reference_answer',
    'answers',
    'target',
    'label',
  ],
  tests: ['test_cases', 'unit_tests', 'tests', 'verification_info'],
}

/** Of data for embeddings, best first. Those in `loosely` mean other things in other data, so they tell no kind. */
export const TRIPLET_NAMES = {
  queries: ['query', 'anchor', 'question', 'query_text'],
  positives: ['pos', 'positive', 'positives', 'positive_passages', 'positive_ctxs', 'pos_doc'],
  negative: /^(hard_)?neg(ative)?s?(_?\d+|_passages|_ctxs|_docs?)?$|^contradiction$/i,
  loosely: {
    queries: ['premise', 'sent0'],
    positives: ['entailment', 'sent1', 'answer', 'response', 'passage', 'document'],
  },
}
