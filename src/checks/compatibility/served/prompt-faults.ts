import type { FindingCode, Severity } from '../../../core/codes.js'
import type { Advice } from '../../../core/report.js'

export interface PromptFault extends Advice {
  code: FindingCode
  severity?: Severity
  /** It follows "3 prompts". */
  what: string
}

export const COPY_TEMPLATE =
  'Give the export the template of the trained tokenizer. In a GGUF that is tokenizer.chat_template.'

export const PROMPT_FAULTS = {
  twoBos: {
    code: 'double-bos',
    what: 'with one BOS more than in training',
    cause: 'The template writes it twice, or the tokenizer adds one and the template writes another after some text.',
    fix: 'Write it once, at the very start of the template.',
  },
  twoBosAsText: {
    code: 'double-bos',
    what: 'with a second BOS when sent as text',
    cause:
      "The export adds a BOS and its template writes one, which the trained tokenizer does not. llama.cpp's chat endpoint takes one off, but a completion of the rendered prompt has both.",
    fix: 'Make tokenizer.ggml.add_bos_token and the template as they were trained, so that only one of them gives the BOS.',
  },
  noBos: {
    code: 'bos-missing',
    what: 'without the BOS of training',
    cause: "The export's template does not write it, and its tokenizer adds none.",
    fix: COPY_TEMPLATE,
  },
  unwrittenBos: {
    code: 'chat-template-changed',
    severity: 'warning',
    what: 'with a BOS that the template does not write',
    cause:
      'llama.cpp adds it, as the trained tokenizer does to plain text. apply_chat_template does not, so training may have had none.',
    fix: 'Start the template with {{ bos_token }} before training. If training had none, set tokenizer.ggml.add_bos_token to false.',
  },
  refused: {
    code: 'chat-template-changed',
    what: 'that the export refuses',
    cause: 'It takes other conversations than the trained template does.',
    fix: COPY_TEMPLATE,
  },
  otherText: {
    code: 'chat-template-changed',
    what: 'written in another way than in training',
    cause: 'The export has another template, or other special tokens in it, or its own code for prompts.',
    fix: COPY_TEMPLATE,
  },
  addedToken: {
    code: 'encoding-changed',
    what: 'with a special token that training had not',
    cause: 'The export adds a BOS or an EOS to every text.',
    fix: 'Set add_bos_token or add_eos_token to false, under tokenizer.ggml.',
  },
} satisfies Record<string, PromptFault>
