version: 2

models:
  - name: int_text_placeholders
    description: >
      What replaces a message's words under `privacy.keep_text: false`. It is read once, before they are deleted,
      and later models find in it the same cues as in the words.

unit_tests:
  - name: a_placeholder_keeps_the_cues_and_no_word
    model: int_text_placeholders
    given:
      - input: source('landed', 'events')
        format: csv
        rows: |
          session_id,seq,author,text
          s,1,human,Fix the date test
          s,2,agent,Reverted it and the build passes
          s,3,human,It still fails so put it back
    expect:
      format: csv
      rows: |
        seq,placeholder
        1,[TEXT]
        2,[TEXT] [passed build]
        3,[TEXT] [undo] [again]
