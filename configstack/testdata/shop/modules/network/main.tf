variable "stage" {
  type = string
}

output "id" {
  value = "net-${var.stage}"
}
