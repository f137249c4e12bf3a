variable "network" {
  type = string
}

variable "ports" {
  type = list(number)
}

output "address" {
  value = "${var.network}:${var.ports[0]}"
}
