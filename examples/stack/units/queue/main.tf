variable "name" {
  type = string
}

resource "terraform_data" "queue" {
  input = "queue://${var.name}"
}

output "url" {
  value = terraform_data.queue.output
}
