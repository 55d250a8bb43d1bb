// On a phone the menus cover the page, and the theme leaves them open after a jump within it.
document.addEventListener("click", (event) => {
  event.target.closest("dialog.bd-sidebar-secondary a")?.closest("dialog").close();
});
