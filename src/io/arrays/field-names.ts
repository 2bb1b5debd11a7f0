export interface FieldNames {
  ids?: string
  labels?: string
  attentionMask?: string
  lossMask?: string
  positions?: string
}

/** The names by which each role is recognised, best first. */
export const KNOWN = {
  ids: ['input_ids', 'tokens', 'token_ids', 'input', 'inputs', 'x', 'ids', 'text'],
  labels: ['shift_labels', 'labels', 'targets', 'target_ids', 'target', 'y'],
  attentionMask: ['attention_mask'],
  lossMask: ['loss_mask', 'completion_mask', 'assistant_masks', 'answer_mask'],
  positions: ['position_ids', 'positions', 'input_pos'],
} satisfies Record<keyof FieldNames, string[]>

/** Fields that checks ask for by name. A Python loader sends no field that is missing here. */
const OTHERS = [
  'seq_idx',
  'segment_ids',
  'cu_seq_lens_q',
  'cu_seqlens',
  'seq_lengths',
  'seq_lens',
  'mask',
  'decoder_input_ids',
  'decoder_attention_mask',
  'cu_seq_lens_k',
  'max_length_q',
  'max_seqlen',
  ...['prompt', 'chosen', 'rejected'].flatMap((part) =>
    ['ids', 'input_ids', 'attention_mask', 'labels'].map((name) => `${part}_${name}`),
  ),
]

/** The same for `input_ids` and `inputIds`. */
export function fold(name: string): string {
  return name.replaceAll('_', '').toLowerCase()
}

export function namesOf(role: keyof FieldNames, fields: FieldNames = {}): string[] {
  const chosen = fields[role]
  return chosen === undefined ? KNOWN[role] : [chosen]
}

/** Every field that a check of batches may read. */
export function checkedFields(fields: FieldNames = {}): string[] {
  return [...Object.values(KNOWN).flat(), ...OTHERS, ...Object.values(fields).filter(Boolean)]
}
