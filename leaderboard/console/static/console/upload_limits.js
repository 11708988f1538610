// The server rejects an oversized request before it reads it, which a browser may show as a lost connection.
const videoInput = document.querySelector("[data-max-total-bytes]");

videoInput.form.addEventListener("change", () => {
  const files = [...videoInput.form.querySelectorAll("[type=file]")].flatMap((input) => [...input.files]);
  const totalBytes = files.reduce((sum, file) => sum + file.size, 0);
  const maxBytes = Number(videoInput.dataset.maxTotalBytes);
  const maxFileCount = Number(videoInput.dataset.maxFileCount);
  let excess = "";
  if (totalBytes > maxBytes) {
    excess = `The files have ${Math.ceil(totalBytes / 2 ** 20)} MB, and the limit is ${Math.round(maxBytes / 2 ** 20)} MB.`;
  } else if (files.length > maxFileCount) {
    excess = `There are ${files.length} files, and the limit is ${maxFileCount}.`;
  }
  videoInput.setCustomValidity(excess && `${excess} Upload fewer at a time, or give their path on the server.`);
  videoInput.reportValidity();
});
