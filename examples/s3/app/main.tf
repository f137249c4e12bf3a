variable "subnet" {
  type = string
}

resource "terraform_data" "server" {
  input = cidrhost(var.subnet, 10)
}

output "address" {
  value = terraform_data.server.output
}
