# The man page, which psi prints itself, and shell completion.
function(install_manual share)
  add_custom_command(OUTPUT psi.1 COMMAND psi manual >psi.1 DEPENDS psi)
  add_custom_target(psi_manual ALL DEPENDS psi.1)
  install(FILES ${PROJECT_BINARY_DIR}/psi.1 DESTINATION ${share}/man/man1 COMPONENT manual)
  install(FILES completions/psi.bash RENAME psi DESTINATION ${share}/bash-completion/completions
          COMPONENT manual)
  install(FILES completions/psi.zsh RENAME _psi DESTINATION ${share}/zsh/site-functions
          COMPONENT manual)
  install(FILES completions/psi.fish DESTINATION ${share}/fish/vendor_completions.d COMPONENT manual)
endfunction()
